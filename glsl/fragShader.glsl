#version 430
// The torus, once for each pixel: a mirror shows whatever the eye's ray bounces off to.
// Edit and save; the window follows. Add `uniform float k = 0.5; // 0..1` to get a slider.

in vec3 vVertPos;  // view space
in vec3 vNormal;   // view space; blending between vertices has shortened it

layout (binding = 0) uniform samplerCube sky;
uniform mat4 v_matrix = mat4(1.0);  // world space to view space

out vec4 fragColor;

void main()
{
    // The eye is at the origin, so a point's position is also the direction to it.
    vec3 incoming = normalize(vVertPos);
    vec3 bounced = reflect(incoming, normalize(vNormal));

    // The sky is fixed in the world, so undo the camera's turn: a rotation's inverse is its
    // transpose. The book's camera never turns, and its shader leaves this out.
    vec3 toSky = transpose(mat3(v_matrix)) * bounced;

    fragColor = texture(sky, toSky);
}
