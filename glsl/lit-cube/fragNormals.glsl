#version 430
// With showNormals: the lines are yellow.

out vec4 fragColor;

void main()
{
    fragColor = vec4(1.0, 1.0, 0.0, 1.0);
}
