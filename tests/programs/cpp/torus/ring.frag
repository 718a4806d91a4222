#version 430
layout (binding = 0) uniform samplerCube sky;
in vec3 viewPosition;
in vec3 viewNormal;
out vec4 colour;

void main() {
    vec3 toEye = normalize(-viewPosition);
    vec3 mirrored = -reflect(toEye, normalize(viewNormal));
    colour = texture(sky, mirrored);
}
