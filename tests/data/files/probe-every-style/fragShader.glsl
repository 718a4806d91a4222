#version 430 core
#extension GL_ARB_gpu_shader5 : enable
#include "lib.glsl"
#define MAX(a,b) ((a) > (b) ? (a) : (b))
#define FOR(i, n) for (int i = 0; i < (n); ++i)
#define SAT(x) \
    clamp(x, 0.0, 1.0)
#ifdef GL_NV_gpu_shader5
#define K 9.0
#else
#define K 2.0
#endif
in vec3 vNormal; in vec3 vVertPos;
layout(binding=0) uniform samplerCube sky;
uniform sampler2D tex[2];
out vec4 c;
const float PI = 3.14159;
vec3 g = vec3(PI);
vec4 look(samplerCube, vec3);
vec4 deep(samplerCube s, vec3 d) { return look(s, d); }
void main(void)
{
    const int N = 2;
    float w[N] = { 0.25, 0.75 };
    int calls = 0, n = 0;
    Hit h;
    bool hit = trace(Ray(vec3(0), vNormal), h, calls);
    float m = MAX(0.1, MAX(K, 0.3));
    float a = n++, b = ++n;
    w[--n] *= 2.0;
    mat2 r = mat2(1, 2, 3, 4); r[1].x = 9.0; r++;
    switch (h.id) {
    case 0: m = 0.0; break;
    case 2:
        m = SAT(m);
    default:
        m -= 0.5;
    }
    FOR(i, 2) FOR(j, 1) if ((calls += 2) > 3 && n-- > 0) g.xz = vec2(i, j); else ;
    if (m < 0.0) discard;
    else if (m > 7.0)
        return;
    do m *= 0.5; while (m > 0.2);
    for (;;) { if (++n > 1) break; }
    while (bool go = n < 3) n++;
    float ip; float fr = modf(2.5, ip);
    uvec2 u = uvec2(0xFFFFFFFFu, 1u << 31); int neg = 0x80000000;
    double dd = 1.0lf / 3.0lf;
    bvec2 bb = lessThan(vec2(1, 2), vec2(2));
    vec4 t = hit ? deep(sky, vNormal) : texture(sky, -vNormal);
    t += textureGrad(sky, texture(sky, vec3(1,0,0), 2.0).rgb, vec3(0.01), vec3(0)) * 0.0 + textureGather(sky, vNormal, 1) * 0.0;
    c = t * m + texelFetch(tex[1], ivec2(3, 4), 1) * 0.0;
}
vec4 look(samplerCube s, vec3 d) { return textureLod(s, d, 2); }
