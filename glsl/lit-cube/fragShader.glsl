#version 430
// The vertex shader has done the lighting, for both sides.

in vec4 v_Color;
in vec4 v_BackColor;

out vec4 fragColor;

void main()
{
    fragColor = gl_FrontFacing ? v_Color : v_BackColor;
}
