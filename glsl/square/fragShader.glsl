#version 430
// Red for the hand-written matrix, green for the library's.

uniform vec4 u_color;

out vec4 fragColor;

void main()
{
    fragColor = u_color;
}
