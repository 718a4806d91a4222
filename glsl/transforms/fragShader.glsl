#version 430
// Each line has one colour, which the scene chooses.

uniform vec4 vColor;

out vec4 fragColor;

void main()
{
    fragColor = vColor;
}
