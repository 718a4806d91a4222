#version 430
// Normals as lines, part 3: the geometry shader has already chosen the colours.

in vec3 paint;

out vec4 fragColor;

void main()
{
    fragColor = vec4(paint, 1.0);
}
