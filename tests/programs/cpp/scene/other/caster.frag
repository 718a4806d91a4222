#version 430 core

// Only depth is written.
void main()
{
}
