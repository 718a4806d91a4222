#version 430
// With showNormals: carry each vertex and its normal into world space, as the lighting does.

layout (location = 0) in vec4 a_Position;
layout (location = 2) in vec3 a_Normal;

uniform mat4 u_ModelMatrix;
uniform mat4 u_NormalMatrix;

out vec3 modelPosition;
out vec3 worldNormal;

void main()
{
    gl_Position = u_ModelMatrix * a_Position;
    modelPosition = a_Position.xyz;
    worldNormal = mat3(u_NormalMatrix) * a_Normal;
}
