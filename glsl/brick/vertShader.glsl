#version 430
// Brick with chrome, part 1: as the chapter's shader, and it hands on the texture coordinates too.

layout (location = 0) in vec3 position;
layout (location = 1) in vec3 normal;
layout (location = 2) in vec2 texCoord;

uniform mat4 mv_matrix;
uniform mat4 proj_matrix;
uniform mat4 normalMat;

out vec3 vVertPos;
out vec3 vNormal;
out vec2 tc;

void main()
{
    vec4 point = vec4(position, 1.0);
    gl_Position = proj_matrix * mv_matrix * point;
    vVertPos = vec3(mv_matrix * point);
    vNormal = mat3(normalMat) * normal;
    tc = texCoord;
}
