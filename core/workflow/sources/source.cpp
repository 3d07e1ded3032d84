#include "core/workflow/sources/source.h"

#include "core/workflow/sources/practice.h"

#include <QFileInfo>

namespace understudy {
namespace {

const QString practicePrefix = "practice:";

} // namespace

QStringList Source::files() const {
    return identity.path.isEmpty() ? QStringList() : inputFiles(location, readOptions);
}

QString practiceLocation(const QString& name) {
    return practicePrefix + name;
}

bool isPracticeLocation(const QString& location) {
    return location.startsWith(practicePrefix);
}

Source openSource(const QString& location, const ReadOptions& options, const Progress& progress) {
    if (isPracticeLocation(location)) {
        Source source = practiceSource(makePracticeData(location.mid(practicePrefix.size())), {});
        source.location = location;
        source.name = practiceSetOf(source).value_or(PracticeSet()).title;
        return source;
    }
    auto data = std::make_shared<const Dataset>(readDataset(location, options, progress));
    const QFileInfo file(location);
    const QString path = file.canonicalFilePath();
    return {.data = data,
            .name = QFileInfo(file.isDir() ? path : location).fileName(),
            .location = file.absoluteFilePath(),
            .readOptions = options,
            .identity = identityOf(data, location)};
}

Source practiceSource(Dataset data, const QString& name) {
    const auto shared = std::make_shared<const Dataset>(std::move(data));
    return {.data = shared, .name = name, .identity = identityOf(shared), .practice = true};
}

std::optional<PracticeSet> practiceSetOf(const Source& source) {
    for (PracticeSet& set : practiceSets()) {
        if (source.location == practiceLocation(set.name))
            return std::move(set);
    }
    return std::nullopt;
}

} // namespace understudy
