#version 430 core

layout(std140, binding = 1) uniform Camera {
    mat4 uView;
    mat4 uProj;
    mat4 uSunViewProj;
    vec4 uSunPosition;
};
uniform mat4 uModel;

layout(location = 0) in vec3 aPos;
layout(location = 2) in vec3 aNormal;
layout(location = 5) in vec3 aShift;

out vec3 vColor;

const vec3 HALF_SIZE = vec3(0.15, 0.4, 0.15);
const vec3 RED = vec3(0.7, 0.2, 0.2);

void main()
{
    gl_Position = uProj * uView * uModel * vec4(aShift + HALF_SIZE * aPos, 1.0);
    vColor = aNormal * 0.2 + RED;
}
