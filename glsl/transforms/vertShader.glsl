#version 430
// However long the chain is, it arrives here as one matrix.

layout (location = 0) in vec4 vPosition;

uniform mat4 modelView;   // the product of every step, the first step rightmost
uniform mat4 projection;  // the identity, for the lecture's own picture

void main()
{
    vec4 moved = modelView * vPosition;
    gl_Position = projection * moved;
}
