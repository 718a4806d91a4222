#version 430
layout (location = 0) in vec3 position;
layout (location = 1) in vec3 normal;
layout (location = 2) in vec2 coordinates;
uniform mat4 modelView;
uniform mat4 projection;
uniform mat4 normalMatrix;
uniform mat4 shadowMatrix;
out vec3 viewPosition;
out vec3 viewNormal;
out vec2 tileAt;
out vec3 marbleAt;
out vec4 shadowAt;

void main() {
    viewPosition = (modelView * vec4(position, 1.0)).xyz;
    viewNormal = (normalMatrix * vec4(normal, 0.0)).xyz;
    tileAt = coordinates;
    marbleAt = position * 0.5 + 0.5;
    shadowAt = shadowMatrix * vec4(position, 1.0);
    gl_Position = projection * modelView * vec4(position, 1.0);
}
