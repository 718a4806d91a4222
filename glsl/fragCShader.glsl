#version 430
// The skybox, once for each pixel: show what lies in this direction.

in vec3 tc;  // world space; its length does not matter

layout (binding = 0) uniform samplerCube sky;

out vec4 fragColor;

void main()
{
    fragColor = texture(sky, tc);
}
