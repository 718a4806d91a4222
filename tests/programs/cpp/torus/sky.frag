#version 430
layout (binding = 0) uniform samplerCube sky;
in vec3 direction;
out vec4 colour;

void main() {
    colour = texture(sky, direction);
}
