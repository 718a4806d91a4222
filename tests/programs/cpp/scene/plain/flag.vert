#version 430
const vec2 corners[4] = vec2[](vec2(-2.5, -0.5), vec2(2.5, -0.5), vec2(-2.5, 0.5), vec2(2.5, 0.5));

void main() {
    gl_Position = vec4(corners[gl_VertexID], 0.0, 1.0);
}
