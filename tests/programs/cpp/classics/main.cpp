// A lit cube, with one habit or mistake for each word in the variable CASE. The tests find the line that a finding
// must blame by the word in brackets at its end.
#include <GL/glew.h>
#include <GLFW/glfw3.h>

#include <array>
#include <cmath>
#include <cstdlib>
#include <string>
#include <vector>

using Matrix = std::array<float, 16>;

static const int WIDTH = 120, HEIGHT = 80;
static GLuint program, patchProgram, computeProgram, shadowBuffer, shadowMap;
static float angle = 0.6f;

static bool is(const char* word) {
    const char* words = std::getenv("CASE");
    return ("," + std::string(words ? words : "") + ",").find("," + std::string(word) + ",") != std::string::npos;
}

static const char* VERTEX = R"(#version 430
layout (location = 0) in vec3 corner;
layout (location = 1) in vec3 facing;
uniform mat4 lens, pose;
uniform mat3 nrm_matrix, normalMapTransform;
uniform vec2 dragged;
uniform bool isSelected;
out vec3 normal;
out vec2 uv;
void main() {
    normal = nrm_matrix * facing;
    uv = (normalMapTransform * vec3(corner.xy, 1)).xy;
    gl_Position = lens * pose * vec4(corner * (isSelected ? 1.1 : 1.0), 1);
})";
static const char* FRAGMENT = R"(#version 430
in vec3 normal;
in vec2 uv;
uniform vec4 paint;
layout (binding = 1) uniform sampler2DShadow shadow;
out vec4 colour;
void main() {
    float light = 0.5 + 0.5 * texture(shadow, vec3(uv * 0.5 + 0.5, 0.9));
    colour = paint * vec4(light * (0.5 + 0.5 * normalize(normal)), 1);
})";
static const char* CONTROL = R"(#version 430
layout (vertices = 4) out;
void main() {
    gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
    for (int i = 0; i < 4; i++) gl_TessLevelOuter[i] = 2;
    gl_TessLevelInner[0] = gl_TessLevelInner[1] = 2;
})";
static const char* EVALUATION = R"(#version 430
layout (quads) in;
void main() {
    vec4 low = mix(gl_in[0].gl_Position, gl_in[1].gl_Position, gl_TessCoord.x);
    gl_Position = mix(low, mix(gl_in[2].gl_Position, gl_in[3].gl_Position, gl_TessCoord.x), gl_TessCoord.y);
})";
static const char* COMPUTE = R"(#version 430
layout (local_size_x = 1) in;
layout (rgba8, binding = 0) writeonly uniform image2D result;
void main() { imageStore(result, ivec2(0), vec4(1)); })";

static GLuint build(std::vector<std::pair<GLenum, const char*>> stages) {
    GLuint built = glCreateProgram();
    for (auto [stage, text] : stages) {
        GLuint shader = glCreateShader(stage);
        glShaderSource(shader, 1, &text, nullptr);
        glCompileShader(shader);
        glAttachShader(built, shader);
    }
    glLinkProgram(built);
    return built;
}

static GLuint newTexture() {
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);  // [no-image]
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    return texture;
}

static void makeCube() {
    std::vector<float> floats;
    std::vector<unsigned> indices;
    for (int face = 0; face < 6; face++) {
        int axis = face / 2, side = face % 2 ? 1 : -1;
        for (int corner : {0, 1, 2, 2, 1, 3}) {
            float vertex[6] = {};
            vertex[axis] = vertex[3 + axis] = side;
            vertex[(axis + 1) % 3] = (corner % 2 * 2 - 1) * side;
            vertex[(axis + 2) % 3] = corner / 2 * 2 - 1;
            floats.insert(floats.end(), vertex, vertex + 6);
            indices.push_back(indices.size() + is("from-one"));
        }
    }
    GLuint array, buffers[2];
    glGenVertexArrays(1, &array);
    glBindVertexArray(array);
    glGenBuffers(2, buffers);
    glBindBuffer(GL_ARRAY_BUFFER, buffers[0]);
    glBufferData(GL_ARRAY_BUFFER, floats.size() * (is("size-in-floats") ? 1 : 4), floats.data(), GL_STATIC_DRAW);  // [size-in-floats]
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, buffers[1]);
    glBufferData(GL_ELEMENT_ARRAY_BUFFER, 36 * (is("few-indices") ? 1 : 4), indices.data(), GL_STATIC_DRAW);  // [few-indices] [from-one]
    glVertexAttribPointer(0, 3, GL_FLOAT, GL_FALSE, 24, nullptr);
    glVertexAttribPointer(1, 3, GL_FLOAT, GL_FALSE, 24, (void*)(is("far-offset") ? 48L : 12L));  // [far-offset]
    glEnableVertexAttribArray(0);
    glEnableVertexAttribArray(1);
    if (is("divisor")) glVertexAttribDivisor(1, 1);  // [divisor]
}

static void makeShadowMap() {
    glActiveTexture(GL_TEXTURE1);
    shadowMap = newTexture();
    if (!is("no-image")) glTexImage2D(GL_TEXTURE_2D, 0, GL_DEPTH_COMPONENT24, 64, 64, 0, GL_DEPTH_COMPONENT, GL_FLOAT, nullptr);  // [no-compare]
    if (!is("no-compare")) glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_COMPARE_MODE, GL_COMPARE_REF_TO_TEXTURE);
    glActiveTexture(GL_TEXTURE0);
    glGenFramebuffers(1, &shadowBuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, shadowBuffer);
    glFramebufferTexture(GL_FRAMEBUFFER, is("depth-as-colour") ? GL_COLOR_ATTACHMENT0 : GL_DEPTH_ATTACHMENT, shadowMap, 0);  // [depth-as-colour]
    glDrawBuffer(is("back-in-framebuffer") ? GL_BACK : GL_NONE);  // [back-in-framebuffer]
}

static void init() {
    program = build({{GL_VERTEX_SHADER, VERTEX}, {GL_FRAGMENT_SHADER, FRAGMENT}});
    if (is("patches")) {
        patchProgram = build({{GL_VERTEX_SHADER, "#version 430\nvoid main() { gl_Position = vec4(gl_VertexID % 2, gl_VertexID / 2, 0, 1); }"},
                              {GL_TESS_CONTROL_SHADER, CONTROL}, {GL_TESS_EVALUATION_SHADER, EVALUATION},
                              {GL_FRAGMENT_SHADER, "#version 430\nout vec4 colour;\nvoid main() { colour = vec4(1); }"}});
        if (!is("no-patch-size")) glPatchParameteri(GL_PATCH_VERTICES, 4);
    }
    if (is("computes")) {
        computeProgram = build({{GL_COMPUTE_SHADER, COMPUTE}});
        GLuint image = newTexture();
        glTexImage2D(GL_TEXTURE_2D, 0, is("unsized") ? GL_RGBA : GL_RGBA8, 4, 4, 0, GL_RGBA, GL_FLOAT, nullptr);  // [unsized]
        glBindImageTexture(0, image, 0, GL_FALSE, 0, GL_WRITE_ONLY, GL_RGBA8);
    }
    if (is("reloads") || is("video")) newTexture();
    makeCube();
    makeShadowMap();
    if (is("misspelt-test")) glEnable(GL_DEPTH);  // [misspelt-test]
    if (is("culls")) glEnable(GL_CULL_FACE);
    if (is("clockwise")) glFrontFace(GL_CW);
    if (is("glass")) glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);  // [glass]
    if (is("blends")) glEnable(GL_BLEND);
    if (is("near-zero")) glDepthFunc(GL_LEQUAL);
    if (is("stencil")) glEnable(GL_STENCIL_TEST);
    if (is("stencil")) glStencilFunc(GL_NEVER, 0, 255);  // [stencil]
    glBindFramebuffer(GL_FRAMEBUFFER, 0);
    if (is("front")) glDrawBuffer(GL_FRONT);  // [front]
}

static Matrix perspective() {
    float fovy = is("degrees") ? 60.0f : 1.0472f, aspect = is("whole-aspect") ? WIDTH / HEIGHT : float(WIDTH) / HEIGHT;
    float near = is("near-zero") ? 0.0f : 0.1f, far = is("near-far-plane") ? 2.0f : 100.0f, focal = 1 / std::tan(fovy / 2);
    return {focal / aspect, 0, 0, 0, 0, focal, 0, 0, 0, 0, (far + near) / (near - far), -1, 0, 0, 2 * far * near / (near - far), 0};
}

static GLint at(const char* name) { return glGetUniformLocation(program, name); }

// It rotates about Y, is then tilted, and is stretched along the view's X.
static void place(float x, float z, float scale = 1) {
    float c = std::cos(angle), s = std::sin(angle), stretch = is("stretched") ? 1.8f : 1.0f;
    std::array<float, 9> rotation = {c, 0.6f * s, -0.8f * s, 0, 0.8f, 0.6f, s, -0.6f * c, 0.8f * c}, forNormals = rotation;
    Matrix pose = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, x, 0, z, 1};
    for (int i = 0; i < 9; i++) {
        pose[i / 3 * 4 + i % 3] = rotation[i] * scale * (i % 3 == 0 ? stretch : 1);
        forNormals[i] = is("normals-by-pose") ? pose[i / 3 * 4 + i % 3] : rotation[i] / scale / (i % 3 == 0 ? stretch : 1);
    }
    glUniformMatrix4fv(at("pose"), 1, GL_FALSE, pose.data());
    glUniformMatrix3fv(at("nrm_matrix"), 1, GL_FALSE, forNormals.data());  // [normals-by-pose]
}

static void drawCube() {
    int count = is("count-in-floats") ? 216 : is("count-in-bytes") ? 144 : is("half") ? 18 : 36;
    if (is("indexed")) {
        glDrawElements(GL_TRIANGLES, count, GL_UNSIGNED_INT, (void*)(is("late-start") ? 12L : 0L));  // [count-in-bytes] [indexed]
    } else {
        glDrawArrays(GL_TRIANGLES, is("late-start") ? 3 : 0, count);  // [draw]
    }
}

static void setDepthTest(bool isOn) {
    if (isOn && !is("misspelt-test")) glEnable(GL_DEPTH_TEST); else glDisable(GL_DEPTH_TEST);
}

static void bindShadowMap(GLuint texture) {
    glActiveTexture(GL_TEXTURE1);
    glBindTexture(GL_TEXTURE_2D, texture);
    glActiveTexture(GL_TEXTURE0);
}

static void shadowPass() {
    glBindFramebuffer(GL_FRAMEBUFFER, shadowBuffer);
    if (!is("windows-viewport")) glViewport(0, 0, 64, 64);
    glClear(GL_DEPTH_BUFFER_BIT);
    Matrix fromTheLight = {0.5f, 0, 0, 0, 0, 0.5f, 0, 0, 0, 0, -0.1f, 0, 0, 0, 0, 1};
    glUniformMatrix4fv(at("lens"), 1, GL_FALSE, fromTheLight.data());
    place(0, 0);
    setDepthTest(!is("untested-shadow"));
    bindShadowMap(0);
    if (!is("no-draw")) drawCube();
    if (is("wipes-shadow")) glClear(GL_DEPTH_BUFFER_BIT);  // [wipes-shadow]
    glBindFramebuffer(GL_FRAMEBUFFER, 0);
    if (!is("shadows-viewport")) glViewport(0, 0, WIDTH, HEIGHT);
    setDepthTest(!is("no-test"));
    bindShadowMap(shadowMap);
}

static void display(int frame) {
    angle += 0.2f;
    if (is("computes")) {
        glUseProgram(computeProgram);
        glDispatchCompute(1, 1, 1);
        return;
    }
    std::vector<unsigned char> texels(16 * 16 * 4, is("video") ? frame : 7);
    if (is("reloads") || is("video")) glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 16, 16, 0, GL_RGBA, GL_UNSIGNED_BYTE, texels.data());  // [reloads]
    glUseProgram(program);
    float tiling[9] = {2, 0, 0, 0, 1, 0, 0.1f, 0, 1};
    glUniformMatrix3fv(at("normalMapTransform"), 1, GL_FALSE, tiling);
    GLint paintAt = is("never-asked") ? 0 : at("paint");
    glUniform4f(paintAt, !is("black"), !is("black"), !is("black"), is("glass") ? 0.5f : 1.0f);  // [never-asked]
    shadowPass();

    glClear((is("no-colour-clear") ? 0 : GL_COLOR_BUFFER_BIT) | (is("no-depth-clear") ? 0 : GL_DEPTH_BUFFER_BIT));  // [clear]
    glUniformMatrix4fv(at("lens"), 1, GL_FALSE, perspective().data());  // [lens]
    place(is("flies-in") ? std::min(0.0f, frame * 0.3f - 20) : is("aside") ? 50 : 0, is("behind") ? 5 : -5);
    if (is("picks")) {
        drawCube();
        glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    }
    if (!is("no-draw")) drawCube();
    if (is("clears-late")) glClear(GL_COLOR_BUFFER_BIT);  // [clears-late]
    if (is("others-unseen")) {
        for (auto [x, z, scale] : {std::array{0.0f, 9.0f, 1.0f}, {90.0f, -5.0f, 1.0f}, {0.0f, -30.0f, 0.5f}, {0.0f, -2.0f, 0.0f}}) {
            place(x, z, scale);
            drawCube();
        }
        glDrawArrays(GL_POINTS, 0, 0);
    }
    if (is("outline")) {
        glFrontFace(GL_CW);
        place(0, -5, 1.1f);
        drawCube();
        glFrontFace(GL_CCW);
    }
    if (is("patches")) {
        glUseProgram(patchProgram);
        glDrawArrays(is("not-patches") ? GL_TRIANGLE_STRIP : GL_PATCHES, 0, 4);  // [patches]
    }
}

int main() {
    glfwInit();
    glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 4);
    glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 3);
    glfwWindowHint(GLFW_DEPTH_BITS, is("no-depth-buffer") ? 0 : 24);
    glfwWindowHint(GLFW_STENCIL_BITS, is("no-depth-buffer") ? 0 : 8);
    GLFWwindow* window = glfwCreateWindow(WIDTH, HEIGHT, "classics", nullptr, nullptr);
    glfwMakeContextCurrent(window);
    glewInit();
    init();
    for (int frame = 1; !glfwWindowShouldClose(window); frame++) {
        display(frame);
        glfwSwapBuffers(window);
        glfwPollEvents();
    }
}
