// Shadows, textures, instances, glass and a patch, in the book's style. ../other draws the same picture.
// The tests edit each indented line that comes before main(), one at a time.
#include "../helpers.h"

enum Pattern { PLAIN, TILES, MARBLE };
GLuint depthProgram, litProgram, postProgram, flagProgram;
GLuint vertexArray, cubeBuffers[4], torusBuffers[4], offsetBuffer, tiles, marble, shadowMap, shadowBuffer;
Matrix camera, lens, lightView, lightLens, bias, modelView, floorPose, cratePose, torusPose;
Shape cube, torus;
const float offsets[] = {-2.4f, 0.0f, 0.0f, -1.6f, 0.1f, 0.2f, -0.8f, 0.2f, 0.4f, 0.0f, 0.3f, 0.6f};
float angle;

void upload(const Shape& shape, GLuint* buffers) {
    glGenBuffers(4, buffers);
    glBindBuffer(GL_ARRAY_BUFFER, buffers[0]);
    glBufferData(GL_ARRAY_BUFFER, shape.positions.size() * sizeof(float), shape.positions.data(), GL_STATIC_DRAW);
    glBindBuffer(GL_ARRAY_BUFFER, buffers[1]);
    glBufferData(GL_ARRAY_BUFFER, shape.normals.size() * sizeof(float), shape.normals.data(), GL_STATIC_DRAW);
    glBindBuffer(GL_ARRAY_BUFFER, buffers[2]);
    glBufferData(GL_ARRAY_BUFFER, shape.coordinates.size() * sizeof(float), shape.coordinates.data(), GL_STATIC_DRAW);
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, buffers[3]);
    glBufferData(GL_ELEMENT_ARRAY_BUFFER, shape.indices.size() * sizeof(int), shape.indices.data(), GL_STATIC_DRAW);
}

void prepareTextures() {
    glGenTextures(1, &tiles);
    glBindTexture(GL_TEXTURE_2D, tiles);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGB8, 8, 8, 0, GL_RGB, GL_UNSIGNED_BYTE, makeTiles(8).data());
    glGenerateMipmap(GL_TEXTURE_2D);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    glGenTextures(1, &marble);
    glBindTexture(GL_TEXTURE_3D, marble);
    glTexImage3D(GL_TEXTURE_3D, 0, GL_RGB8, 8, 8, 8, 0, GL_RGB, GL_UNSIGNED_BYTE, makeMarble(8).data());
    glTexParameteri(GL_TEXTURE_3D, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
    glGenTextures(1, &shadowMap);
    glBindTexture(GL_TEXTURE_2D, shadowMap);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_DEPTH_COMPONENT24, 256, 256, 0, GL_DEPTH_COMPONENT, GL_FLOAT, nullptr);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_COMPARE_MODE, GL_COMPARE_REF_TO_TEXTURE);
    glGenFramebuffers(1, &shadowBuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, shadowBuffer);
    glFramebufferTexture(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, shadowMap, 0);
    glDrawBuffer(GL_NONE);
}

void prepare() {
    depthProgram = buildProgram("depth.vert", "depth.frag");
    litProgram = buildProgram("lit.vert", "lit.frag");
    postProgram = buildProgram("post.vert", "paint.frag");
    flagProgram = buildProgram("flag.vert", "flag.tesc", "flag.tese", "paint.frag");
    lens = perspective(0.9f, 1.25f, 0.5f, 50.0f);
    camera = translation(0.0f, -0.4f, -7.0f) * rotationAboutX(0.5f);
    lightLens = perspective(1.1f, 1.0f, 2.0f, 20.0f);
    lightView = translation(0.0f, 0.0f, -9.0f) * rotationAboutX(1.0f) * rotationAboutY(0.7f);
    bias = translation(0.5f, 0.5f, 0.5f) * scaling(0.5f, 0.5f, 0.5f);
    cube = makeCube();
    torus = makeTorus();
    glGenVertexArrays(1, &vertexArray);
    glBindVertexArray(vertexArray);
    upload(cube, cubeBuffers);
    upload(torus, torusBuffers);
    glGenBuffers(1, &offsetBuffer);
    glBindBuffer(GL_ARRAY_BUFFER, offsetBuffer);
    glBufferData(GL_ARRAY_BUFFER, sizeof(offsets), offsets, GL_STATIC_DRAW);
    prepareTextures();
    glEnable(GL_DEPTH_TEST);
    glEnable(GL_CULL_FACE);
    glClearColor(0.1f, 0.15f, 0.3f, 1.0f);
}

void bindShape(const GLuint* buffers) {
    glBindBuffer(GL_ARRAY_BUFFER, buffers[0]);
    glVertexAttribPointer(0, 3, GL_FLOAT, GL_FALSE, 0, nullptr);
    glEnableVertexAttribArray(0);
    glBindBuffer(GL_ARRAY_BUFFER, buffers[1]);
    glVertexAttribPointer(1, 3, GL_FLOAT, GL_FALSE, 0, nullptr);
    glEnableVertexAttribArray(1);
    glBindBuffer(GL_ARRAY_BUFFER, buffers[2]);
    glVertexAttribPointer(2, 2, GL_FLOAT, GL_FALSE, 0, nullptr);
    glEnableVertexAttribArray(2);
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, buffers[3]);
}

void castShadow(const Shape& shape, const GLuint* buffers, const Matrix& pose) {
    const Matrix toLight = lightLens * lightView * pose;
    glUniformMatrix4fv(glGetUniformLocation(depthProgram, "toLight"), 1, GL_FALSE, toLight.cells);
    bindShape(buffers);
    glDrawElements(GL_TRIANGLES, shape.indices.size(), GL_UNSIGNED_INT, nullptr);
}

void drawShadowMap() {
    glBindFramebuffer(GL_FRAMEBUFFER, shadowBuffer);
    glViewport(0, 0, 256, 256);
    glClear(GL_DEPTH_BUFFER_BIT);
    glEnable(GL_POLYGON_OFFSET_FILL);
    glPolygonOffset(3.0f, 8.0f);
    glUseProgram(depthProgram);
    castShadow(cube, cubeBuffers, cratePose);
    castShadow(torus, torusBuffers, torusPose);
    glDisable(GL_POLYGON_OFFSET_FILL);
}

void drawObject(const Shape& shape, const GLuint* buffers, const Matrix& pose, Pattern pattern, float opacity) {
    modelView = camera * pose;
    const Matrix normalMatrix = inverseTranspose(modelView);
    const Matrix shadowMatrix = bias * lightLens * lightView * pose;
    glUseProgram(litProgram);
    glUniformMatrix4fv(glGetUniformLocation(litProgram, "modelView"), 1, GL_FALSE, modelView.cells);
    glUniformMatrix4fv(glGetUniformLocation(litProgram, "projection"), 1, GL_FALSE, lens.cells);
    glUniformMatrix4fv(glGetUniformLocation(litProgram, "normalMatrix"), 1, GL_FALSE, normalMatrix.cells);
    glUniformMatrix4fv(glGetUniformLocation(litProgram, "shadowMatrix"), 1, GL_FALSE, shadowMatrix.cells);
    glUniform3fv(glGetUniformLocation(litProgram, "light"), 1, (camera * translation(-3.1f, 7.6f, 3.7f)).cells + 12);
    glUniform1i(glGetUniformLocation(litProgram, "pattern"), pattern);
    glUniform1f(glGetUniformLocation(litProgram, "opacity"), opacity);
    bindShape(buffers);
    glDrawElements(GL_TRIANGLES, shape.indices.size(), GL_UNSIGNED_INT, nullptr);
}

void drawPosts() {
    modelView = camera * translation(0.2f, 0.4f, 1.9f);
    glUseProgram(postProgram);
    glUniformMatrix4fv(glGetUniformLocation(postProgram, "modelView"), 1, GL_FALSE, modelView.cells);
    glUniformMatrix4fv(glGetUniformLocation(postProgram, "projection"), 1, GL_FALSE, lens.cells);
    bindShape(cubeBuffers);
    glBindBuffer(GL_ARRAY_BUFFER, offsetBuffer);
    glVertexAttribPointer(3, 3, GL_FLOAT, GL_FALSE, 0, nullptr);
    glVertexAttribDivisor(3, 1);
    glEnableVertexAttribArray(3);
    glDrawElementsInstanced(GL_TRIANGLES, 36, GL_UNSIGNED_INT, nullptr, 4);
    glDisableVertexAttribArray(3);
}

void drawFlag() {
    modelView = camera * translation(0.0f, 2.4f, -2.0f);
    glUseProgram(flagProgram);
    glUniformMatrix4fv(glGetUniformLocation(flagProgram, "modelView"), 1, GL_FALSE, modelView.cells);
    glUniformMatrix4fv(glGetUniformLocation(flagProgram, "projection"), 1, GL_FALSE, lens.cells);
    glUniform1f(glGetUniformLocation(flagProgram, "phase"), angle);
    glPatchParameteri(GL_PATCH_VERTICES, 4);
    glDrawArrays(GL_PATCHES, 0, 4);
}

void drawFrame() {
    angle += 0.05f;
    floorPose = translation(0.0f, -0.1f, 0.0f) * scaling(3.0f, 0.1f, 3.0f);
    cratePose = translation(1.3f, 0.8f, -0.8f) * rotationAboutY(angle + 0.4f) * scaling(0.6f, 0.6f, 0.6f);
    torusPose = translation(-1.4f, 1.3f, -0.2f) * rotationAboutX(angle + 0.3f);
    drawShadowMap();
    glBindFramebuffer(GL_FRAMEBUFFER, 0);
    glViewport(0, 0, 200, 160);
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    glActiveTexture(GL_TEXTURE0);
    glBindTexture(GL_TEXTURE_2D, shadowMap);
    glActiveTexture(GL_TEXTURE1);
    glBindTexture(GL_TEXTURE_2D, tiles);
    glActiveTexture(GL_TEXTURE2);
    glBindTexture(GL_TEXTURE_3D, marble);
    drawObject(cube, cubeBuffers, floorPose, TILES, 1.0f);
    drawObject(cube, cubeBuffers, cratePose, PLAIN, 1.0f);
    drawObject(torus, torusBuffers, torusPose, MARBLE, 1.0f);
    drawPosts();
    drawFlag();
    glEnable(GL_BLEND);
    glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
    drawObject(cube, cubeBuffers, translation(1.5f, 0.7f, 2.0f) * scaling(0.7f, 0.6f, 0.1f), PLAIN, 0.5f);
    glDisable(GL_BLEND);
}

int main() {
    if (!glfwInit()) return 1;
    glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 4);
    glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 3);
    glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
    GLFWwindow* window = glfwCreateWindow(200, 160, "scene", nullptr, nullptr);
    glfwMakeContextCurrent(window);
    if (glewInit() != GLEW_OK) return 1;
    prepare();
    while (!glfwWindowShouldClose(window)) {
        drawFrame();
        glfwSwapBuffers(window);
        glfwPollEvents();
    }
}
