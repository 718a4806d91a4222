#version 430 core

layout(std140, binding = 1) uniform Camera {
    mat4 uView;
    mat4 uProj;
    mat4 uSunViewProj;
    vec4 uSunPosition;
};
uniform mat4 uModel;

layout(location = 0) in vec3 aPos;
layout(location = 1) in vec2 aUv;
layout(location = 2) in vec3 aNormal;

out Fragment {
    vec3 local;
    vec3 world;
    vec3 normal;
    vec2 uv;
} vs;

void main()
{
    vec4 world = uModel * vec4(aPos, 1.0);
    gl_Position = uProj * (uView * world);
    vs.local = aPos;
    vs.world = world.xyz;
    vs.normal = transpose(inverse(mat3(uModel))) * aNormal;
    vs.uv = aUv;
}
