#version 430
layout (location = 0) in vec3 corner;
uniform mat4 view;
uniform mat4 projection;
out vec3 direction;

void main() {
    direction = corner;
    gl_Position = projection * mat4(mat3(view)) * vec4(corner, 1.0);
}
