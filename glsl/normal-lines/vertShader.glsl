#version 430
// Normals as lines, part 1: stop at view space. The geometry shader projects.

layout (location = 0) in vec3 position;
layout (location = 1) in vec3 normal;

uniform mat4 mv_matrix;
uniform mat4 normalMat;

out vec3 cornerNormal;

void main()
{
    gl_Position = mv_matrix * vec4(position, 1.0);
    cornerNormal = normalize(mat3(normalMat) * normal);
}
