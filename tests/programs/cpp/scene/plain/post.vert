#version 430
layout (location = 0) in vec3 position;
layout (location = 1) in vec3 normal;
layout (location = 3) in vec3 offset;
uniform mat4 modelView;
uniform mat4 projection;
out vec3 paint;

void main() {
    vec3 placed = position * vec3(0.15, 0.4, 0.15) + offset;
    paint = vec3(0.7, 0.2, 0.2) + 0.2 * normal;
    gl_Position = projection * modelView * vec4(placed, 1.0);
}
