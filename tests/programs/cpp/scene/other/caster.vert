#version 430 core

layout(std140, binding = 1) uniform Camera {
    mat4 uView;
    mat4 uProj;
    mat4 uSunViewProj;
    vec4 uSunPosition;
};
uniform mat4 uModel;

layout(location = 0) in vec3 aPos;

void main()
{
    vec4 world = uModel * vec4(aPos, 1.0);
    gl_Position = uSunViewProj * world;
}
