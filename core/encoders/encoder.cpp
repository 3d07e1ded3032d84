#include "core/encoders/encoder.h"

#include "core/base/error.h"
#include "core/base/plugins.h"
#include "core/encoders/linear_encoders.h"

namespace understudy {

std::vector<const Encoder*> allEncoders() {
    std::vector<const Encoder*> encoders{&dctEncoder(), &pixelEncoder()};
    for (const Encoder* encoder : loadPlugins<Encoder>())
        encoders.push_back(encoder);
    return encoders;
}

const Encoder& findEncoder(const QString& name) {
    QStringList names;
    for (const Encoder* encoder : allEncoders()) {
        names << encoder->info().name;
        if (names.last() == name)
            return *encoder;
    }
    throw badInput(phrase("There is no encoder \"%1\".", name),
                   phrase("Install its plugin, or choose one of: %1.", names.join(", ")));
}

} // namespace understudy
