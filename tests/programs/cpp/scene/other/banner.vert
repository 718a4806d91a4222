#version 430 core

out vec2 vCorner;

void main()
{
    vCorner = (vec2(gl_VertexID & 1, gl_VertexID >> 1) - 0.5) * vec2(5.0, 1.0);
}
