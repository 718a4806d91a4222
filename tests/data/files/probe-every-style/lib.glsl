#pragma once
struct Ray { vec3 o, d; };
struct Hit { float t; int id; Ray r; };
bool trace(in Ray r, out Hit h, inout int calls)
{
    calls++;
    h = Hit(0.0, -1, r);
    for (int i = 0; i < 3; i++) {
        if (i == 1) continue;
        h.t += 0.25;
        if (h.t > 0.4) { h.id = i; return true; }
    }
    return false;
}
