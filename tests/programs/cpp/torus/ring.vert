#version 430
layout (location = 0) in vec3 position;
layout (location = 1) in vec3 normal;
uniform mat4 modelView;
uniform mat4 projection;
uniform mat4 normalMatrix;
out vec3 viewPosition;
out vec3 viewNormal;

void main() {
    viewPosition = (modelView * vec4(position, 1.0)).xyz;
    viewNormal = (normalMatrix * vec4(normal, 1.0)).xyz;
    gl_Position = projection * modelView * vec4(position, 1.0);
}
