#version 430
// Lights each vertex: the more squarely a face meets the light, the brighter it is.

layout (location = 0) in vec4 a_Position;
layout (location = 1) in vec4 a_Color;
layout (location = 2) in vec3 a_Normal;

uniform mat4 u_MvpMatrix;       // model space to clip space
uniform mat4 u_NormalMatrix;    // the inverse transpose of the model matrix
uniform vec3 u_LightDirection;  // world space, toward the light, of length 1
uniform vec3 u_LightColor;
uniform vec3 u_AmbientLight;

out vec4 v_Color;
out vec4 v_BackColor;  // for the inside of a model that is open

vec4 litFacing(vec3 direction)
{
    float squareness = max(dot(direction, u_LightDirection), 0.0);
    return vec4(a_Color.rgb * (u_LightColor * squareness + u_AmbientLight), a_Color.a);
}

void main()
{
    gl_Position = u_MvpMatrix * a_Position;

    // A zero scale can leave a normal with no length, and normalize() would make that NaN.
    vec3 worldNormal = mat3(u_NormalMatrix) * a_Normal;
    worldNormal /= max(length(worldNormal), 1e-20);

    v_Color = litFacing(worldNormal);
    v_BackColor = litFacing(-worldNormal);
}
