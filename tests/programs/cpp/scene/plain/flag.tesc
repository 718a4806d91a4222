#version 430
layout (vertices = 4) out;

void main() {
    gl_TessLevelOuter[0] = 2.0;
    gl_TessLevelOuter[1] = 12.0;
    gl_TessLevelOuter[2] = 2.0;
    gl_TessLevelOuter[3] = 12.0;
    gl_TessLevelInner[0] = 12.0;
    gl_TessLevelInner[1] = 2.0;
    gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
}
