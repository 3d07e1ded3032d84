// The module understudy._engine, which _engine.pyi describes.

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/python/call.h"
#include "core/base/version.h"
#include "core/io/arrays/array_files.h"
#include "core/io/places.h"
#include "core/io/typed/typed_files.h"

#include <QCoreApplication>
#include <QJsonArray>
#include <QJsonDocument>

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <clocale>

namespace understudy::python {
namespace {

namespace py = pybind11;

struct HeldData {
    std::shared_ptr<const Dataset> data;
};

class OpenPlace {
public:
    explicit OpenPlace(const std::map<std::string, HeldData>& tables) {
        MemoryPlace::Tables named;
        for (const auto& [name, held] : tables)
            named.emplace_back(QString::fromStdString(name), held.data);
        m_place.emplace(std::move(named));
    }

    std::string location() const { return m_place.value().location().toStdString(); }
    void close() { m_place.reset(); }

private:
    std::optional<MemoryPlace> m_place;
};

[[noreturn]] void raise(const Error& error) {
    py::module_::import("understudy._errors")
        .attr("raise_error")(static_cast<int>(error.kind()), error.cause().toStdString(),
                             error.remedy().toStdString());
    throw py::value_error(error.what());
}

/// Runs `work` without the interpreter's lock. Ctrl-C, or an exception from `report`, stops it.
Call::State watch(const std::function<void()>& work, const py::object& report) {
    Call call(work);
    const auto hasEnded = [&] {
        const py::gil_scoped_release unlocked;
        return call.wait();
    };
    try {
        while (!hasEnded()) {
            if (PyErr_CheckSignals() != 0)
                throw py::error_already_set();
            if (const Call::State now = call.state(); !report.is_none() && !now.stage.isEmpty())
                report(now.stage.toStdString(), now.fraction);
        }
    } catch (...) {
        call.stop();
        while (!hasEnded()) {
        }
        throw;
    }
    if (const std::optional<Error> error = call.error())
        raise(*error);
    return call.state();
}

std::string runCommand(const std::string& name, const std::vector<std::string>& given,
                       const py::object& report) {
    using namespace cli;
    QStringList words;
    for (const std::string& word : given)
        words << QString::fromStdString(word);
    Output output;
    const Call::State state = watch(
        [&] {
            for (const Command& command :
                 {synthesizeCommand(), sampleCommand(), askCommand(), evaluateCommand(),
                  inspectCommand(), schemaCommand(), ledgerCommand()}) {
                if (command.name.toStdString() == name)
                    output = command.run(command.parse(words));
            }
        },
        report);
    return QJsonDocument(
               QJsonObject{{"json", output.json},
                           {"text", output.text},
                           {"warnings", QJsonArray::fromStringList(state.warnings)},
                           {"holder_notes", QJsonArray::fromStringList(state.holderNotes)}})
        .toJson()
        .toStdString();
}

HeldData readTable(const py::capsule& stream, const std::string& name, bool hasPublicLabels) {
    HeldData held;
    auto* pointer = stream.get_pointer<ArrowArrayStream>();
    watch(
        [&] {
            held.data = std::make_shared<const Dataset>(readArrowStream(
                pointer, QString::fromStdString(name), hasPublicLabels, cli::consoleProgress()));
        },
        py::none());
    return held;
}

/// The bytes of an .npy file.
class NpyBytes final : public ByteSource {
public:
    explicit NpyBytes(std::string_view bytes) : m_rest(bytes) {}

    std::size_t read(char* out, std::size_t size) override {
        const std::size_t count = m_rest.copy(out, size);
        m_rest.remove_prefix(count);
        return count;
    }
    double fraction() const override { return 0; }

private:
    std::string_view m_rest;
};

HeldData readArrays(std::string_view records, std::string_view labels,
                    const std::string& imageSize) {
    const auto arrayOf = [](std::string_view bytes) {
        NpyBytes source(bytes);
        return readNpy(source, phrase("The array"), cli::consoleProgress());
    };
    HeldData held;
    watch(
        [&] {
            const Array classes = labels.empty() ? Array() : arrayOf(labels);
            held.data = std::make_shared<const Dataset>(datasetOfArrays(
                arrayOf(records), labels.empty() ? nullptr : &classes,
                {.imageShape = ImageShape::fromText(QString::fromStdString(imageSize))}));
        },
        py::none());
    return held;
}

/// Qt finds its database drivers only for an application, which would also set the C locale.
void startQt() {
    if (QCoreApplication::instance() != nullptr)
        return;
    static std::string program = "understudy";
    static std::array<char*, 2> words{program.data(), nullptr};
    static int count = 1;
    const std::string locale = std::setlocale(LC_ALL, nullptr);
    new QCoreApplication(count, words.data());
    std::setlocale(LC_ALL, locale.c_str());
}

} // namespace
} // namespace understudy::python

PYBIND11_MODULE(_engine, module) {
    using namespace understudy::python;
    startQt();
    module.attr("version") = understudy::version();
    const pybind11::class_<HeldData> held(module, "Data");
    pybind11::class_<OpenPlace>(module, "Place")
        .def(pybind11::init<const std::map<std::string, HeldData>&>())
        .def("location", &OpenPlace::location)
        .def("close", &OpenPlace::close);
    module.def("read_table", &readTable);
    module.def("read_arrays", &readArrays);
    module.def("run", &runCommand);
}
