#version 430
// The torus, once for each vertex: place it, and hand on what the reflection needs.

layout (location = 0) in vec3 position;  // model space
layout (location = 1) in vec3 normal;    // model space
// Yours to use as well:
//   layout (location = 2) in vec2 texCoord;
//   layout (location = 3) in vec3 tangent;

uniform mat4 mv_matrix;    // model space to view space, where the eye is at the origin
uniform mat4 proj_matrix;  // view space to clip space
uniform mat4 normalMat;    // the inverse transpose of mv_matrix, which keeps normals upright

out vec3 vVertPos;  // view space
out vec3 vNormal;   // view space

void main()
{
    vec4 point = vec4(position, 1.0);
    gl_Position = proj_matrix * mv_matrix * point;
    vVertPos = vec3(mv_matrix * point);

    // A normal is a direction, so only the 3x3 part applies to it.
    vNormal = mat3(normalMat) * normal;
}
