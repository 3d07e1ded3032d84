#include "plugins/onnx/runtime.h"

#include "core/base/error.h"
#include "core/base/resources.h"

#include <QLibrary>
#include <QRegularExpression>

#include <numeric>

namespace understudy::onnx {
namespace {

/// Places in the table of functions that is ONNX Runtime's C interface, OrtApi. Its makers only
/// ever append to the table, so the build needs no header, and any later version of the library
/// will do.
enum class Ort : std::uint8_t {
    GetErrorMessage = 2,
    CreateEnv = 3,
    DisableTelemetryEvents = 6,
    CreateSessionFromArray = 8,
    Run = 9,
    CreateSessionOptions = 10,
    SetIntraOpNumThreads = 24,
    SessionGetInputCount = 30,
    SessionGetOutputCount = 31,
    SessionGetInputName = 36,
    SessionGetOutputName = 37,
    CreateTensorWithDataAsOrtValue = 49,
    GetTensorMutableData = 51,
    GetTensorElementType = 60,
    GetDimensionsCount = 61,
    GetDimensions = 62,
    GetTensorTypeAndShape = 65,
    CreateCpuMemoryInfo = 69,
    AllocatorFree = 76,
    GetAllocatorWithDefaultOptions = 78,
    ReleaseStatus = 93,
    ReleaseSession = 95,
    ReleaseValue = 96,
    ReleaseTensorTypeAndShapeInfo = 99,
    ReleaseSessionOptions = 100,
};

constexpr std::uint32_t apiVersion = 16;
constexpr int logOnlyFatal = 4;
constexpr int singlePrecision = 1;

using Function = void (*)();
using Handle = std::shared_ptr<void>;

struct ApiBase {
    const Function* (*getApi)(std::uint32_t version);
    const char* (*getVersion)();
};

const ApiBase& findLibrary() {
    // Newer versions report to their makers while they start, before DisableTelemetryEvents can
    // act.
    qputenv("ORT_DISABLE_TELEMETRY", "1");
    const QString stated = qEnvironmentVariable("UNDERSTUDY_ONNXRUNTIME");
    const QString beside = pluginFolder() + "/onnxruntime/onnxruntime";
    for (const QString& name :
         stated.isEmpty() ? QStringList{beside, "onnxruntime"} : QStringList{stated}) {
        if (const Function entry = QLibrary::resolve(name, "OrtGetApiBase"))
            return *reinterpret_cast<const ApiBase* (*)()>(entry)();
    }
    throw badInput(
        stated.isEmpty()
            ? phrase("Pretrained encoders need ONNX Runtime, which is not installed.")
            : phrase("UNDERSTUDY_ONNXRUNTIME names %1, which is no ONNX Runtime library.", stated),
        phrase("Run installer/run.sh while online, or set UNDERSTUDY_ONNXRUNTIME to the "
               "library's file. The scattering encoder needs neither."));
}

class Runtime {
public:
    Runtime() {
        const ApiBase& base = findLibrary();
        version = QString::fromUtf8(base.getVersion());
        m_table = base.getApi(apiVersion);
        if (m_table == nullptr)
            throw badInput(phrase("ONNX Runtime %1 is too old.", version),
                           phrase("Install version 1.%1 or later.", apiVersion));
        // Its log would repeat the errors that are thrown, some of which a private image causes.
        check(Ort::CreateEnv, logOnlyFatal, "understudy", &environment);
        check(Ort::DisableTelemetryEvents, environment);
        check(Ort::CreateCpuMemoryInfo, 0, 0, &memory);
        check(Ort::GetAllocatorWithDefaultOptions, &allocator);
    }

    template <class Result, class... Arguments>
    Result call(Ort function, Arguments... arguments) const {
        return reinterpret_cast<Result (*)(Arguments...)>(m_table[static_cast<int>(function)])(
            arguments...);
    }

    /// Calls a function that returns a status, and throws unless that is success.
    template <class... Arguments>
    void check(Ort function, Arguments... arguments) const {
        void* status = call<void*>(function, arguments...);
        if (status == nullptr)
            return;
        QString message = QString::fromUtf8(call<const char*>(Ort::GetErrorMessage, status));
        call<void>(Ort::ReleaseStatus, status);
        message = message.simplified().left(400).remove(QRegularExpression(R"(\.$)"));
        throw badInput(phrase("ONNX Runtime says: %1.", message),
                       phrase("Check that the file is a whole ONNX model, and that the manifest's "
                              "size, channels, layout and batch fit it."));
    }

    /// Calls a function whose last argument takes a new object, which `release` frees.
    template <class... Arguments>
    Handle make(Ort function, Ort release, Arguments... arguments) const {
        void* object = nullptr;
        check(function, arguments..., &object);
        return {object, [this, release](void* done) { call<void>(release, done); }};
    }

    QString version;
    void* environment = nullptr;
    void* memory = nullptr;
    void* allocator = nullptr;

private:
    const Function* m_table = nullptr;
};

const Runtime& runtime() {
    static const Runtime instance;
    return instance;
}

class Session final : public LoadedModel {
public:
    Session(const QByteArray& model, const QString& output) {
        const Handle options = m_ort.make(Ort::CreateSessionOptions, Ort::ReleaseSessionOptions);
        // The engine's threads each run their own images, so the runtime needs none.
        m_ort.check(Ort::SetIntraOpNumThreads, options.get(), 1);
        m_session =
            m_ort.make(Ort::CreateSessionFromArray, Ort::ReleaseSession, m_ort.environment,
                       model.constData(), static_cast<std::size_t>(model.size()), options.get());
        const QStringList inputs = names(Ort::SessionGetInputCount, Ort::SessionGetInputName);
        const QStringList outputs = names(Ort::SessionGetOutputCount, Ort::SessionGetOutputName);
        if (inputs.size() != 1)
            throw badInput(phrase("It takes %1 inputs, and not only images.", inputs.size()),
                           phrase("Export the part of the model that encodes images."));
        if (!output.isEmpty() && !outputs.contains(output))
            throw badInput(phrase("It has no output \"%1\".", output),
                           phrase("Name one of these in the manifest: %1.", outputs.join(", ")));
        m_input = inputs.first().toUtf8();
        m_output = (output.isEmpty() ? outputs.value(0) : output).toUtf8();
    }

    Tensor run(const Tensor& input) const override {
        const Handle given =
            m_ort.make(Ort::CreateTensorWithDataAsOrtValue, Ort::ReleaseValue, m_ort.memory,
                       input.values.data(), input.values.size() * sizeof(float), input.shape.data(),
                       input.shape.size(), singlePrecision);
        const void* const value = given.get();
        const char* const inputName = m_input.constData();
        const char* const outputName = m_output.constData();
        const Handle result =
            m_ort.make(Ort::Run, Ort::ReleaseValue, m_session.get(), static_cast<void*>(nullptr),
                       &inputName, &value, std::size_t{1}, &outputName, std::size_t{1});
        const Handle form = m_ort.make(Ort::GetTensorTypeAndShape,
                                       Ort::ReleaseTensorTypeAndShapeInfo, result.get());
        int type = 0;
        m_ort.check(Ort::GetTensorElementType, form.get(), &type);
        if (type != singlePrecision)
            throw badInput(phrase("Its output is not of 32-bit floating-point numbers."),
                           phrase("Name another \"output\" in the manifest, or export it again."));
        std::size_t axes = 0;
        m_ort.check(Ort::GetDimensionsCount, form.get(), &axes);
        Tensor output{std::vector<std::int64_t>(axes)};
        m_ort.check(Ort::GetDimensions, form.get(), output.shape.data(), axes);
        void* data = nullptr;
        m_ort.check(Ort::GetTensorMutableData, result.get(), &data);
        const auto* values = static_cast<const float*>(data);
        output.values.assign(values,
                             values + std::accumulate(output.shape.begin(), output.shape.end(),
                                                      std::int64_t{1}, std::multiplies()));
        return output;
    }

private:
    QStringList names(Ort counter, Ort getter) const {
        std::size_t count = 0;
        m_ort.check(counter, m_session.get(), &count);
        QStringList result;
        for (std::size_t index = 0; index < count; ++index) {
            char* name = nullptr;
            m_ort.check(getter, m_session.get(), index, m_ort.allocator, &name);
            result << QString::fromUtf8(name);
            m_ort.check(Ort::AllocatorFree, m_ort.allocator, name);
        }
        return result;
    }

    const Runtime& m_ort = runtime();
    Handle m_session;
    QByteArray m_input;
    QByteArray m_output;
};

} // namespace

QString runtimeVersion() {
    return runtime().version;
}

std::unique_ptr<LoadedModel> loadModel(const QByteArray& model, const QString& output) {
    return std::make_unique<Session>(model, output);
}

} // namespace understudy::onnx
