#version 430
// Normals as colour: red faces right, green faces up and blue faces you. When lighting or a
// reflection looks wrong, look here first.

in vec3 vNormal;  // view space

out vec4 fragColor;

void main()
{
    // A unit vector's parts run from -1 to 1, and a colour's from 0 to 1.
    fragColor = vec4(normalize(vNormal) * 0.5 + 0.5, 1.0);
}
