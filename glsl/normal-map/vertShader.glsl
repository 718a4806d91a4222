#version 430
// A normal map, part 1: hand on the tangent too, which says which way the map lies on the surface.

layout (location = 0) in vec3 position;
layout (location = 1) in vec3 normal;
layout (location = 2) in vec2 texCoord;
layout (location = 3) in vec3 tangent;

uniform mat4 mv_matrix;
uniform mat4 proj_matrix;
uniform mat4 normalMat;

out vec3 vVertPos;
out vec3 vNormal;
out vec3 vTangent;
out vec2 tc;

void main()
{
    vec4 point = vec4(position, 1.0);
    gl_Position = proj_matrix * mv_matrix * point;
    vVertPos = vec3(mv_matrix * point);
    vNormal = mat3(normalMat) * normal;
    vTangent = mat3(mv_matrix) * tangent;  // it lies in the surface, so it moves as the points do
    tc = texCoord;
}
