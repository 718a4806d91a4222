#version 430 core

layout(vertices = 4) out;

in vec2 vCorner[];
out vec2 tcCorner[];

const float COLUMNS = 12.0, ROWS = 2.0;

void main()
{
    tcCorner[gl_InvocationID] = vCorner[gl_InvocationID];
    if (gl_InvocationID == 0) {
        gl_TessLevelInner[0] = gl_TessLevelOuter[1] = gl_TessLevelOuter[3] = COLUMNS;
        gl_TessLevelInner[1] = gl_TessLevelOuter[0] = gl_TessLevelOuter[2] = ROWS;
    }
}
