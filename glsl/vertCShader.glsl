#version 430
// The skybox, once for each vertex: a cube around the camera.

layout (location = 0) in vec3 position;  // a corner, from -1 to 1 on each axis

uniform mat4 v_matrix;  // world space to view space
uniform mat4 p_matrix;  // view space to clip space

out vec3 tc;  // a cube map is looked up by direction

void main()
{
    // The sky is too far away to walk up to: keep the camera's turn, and drop its position.
    mat4 turnOnly = mat4(mat3(v_matrix));
    gl_Position = p_matrix * turnOnly * vec4(position, 1.0);

    // Seen from the cube's centre, a corner's position is its direction.
    tc = position;
}
