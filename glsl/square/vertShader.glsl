#version 430
// There is no camera: the matrix's result is the place in the window, from -1 to 1.

layout (location = 0) in vec2 a_position;

uniform mat4 u_matrix;

void main()
{
    // The 1 in w is what picks up the matrix's last column, the translation.
    gl_Position = u_matrix * vec4(a_position, 0.0, 1.0);
}
