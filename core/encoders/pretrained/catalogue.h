#pragma once

// The pretrained encoders: a folder each in homeFolder(), which the user fetches or adds.

#include "core/encoders/encoder.h"

namespace understudy {

/// A model that can be fetched.
struct CatalogueEntry {
    enum class Family { Dinov2, Autoencoder };

    QString name;
    QString summary;
    QString path; ///< Of its weights on the hub.
    qint64 bytes = 0;
    QString sha256;
    int heads = 0; ///< Of attention; for an autoencoder, the groups that it normalises.
    int side = 0;
    int resize = 0; ///< See Manifest.
    Family family = Family::Dinov2;
};

std::vector<CatalogueEntry> encoderCatalogue();
/// Throws BadInput, listing the names, when no entry has this one.
CatalogueEntry catalogueEntry(const QString& name);

/// https://huggingface.co, or the mirror that HF_ENDPOINT names.
QString hubAddress();

// Each of these three does all of its work or none. An encoder is installed only if it runs.

/// The only use of the internet in Understudy. It sends nothing but the request for the file.
void fetchEncoder(const CatalogueEntry& entry, const Progress& progress = {});
/// Copies a folder's manifest and models, and returns the encoder's name, which is the folder's.
QString addEncoder(const QString& folder);
void removeEncoder(const QString& name);

/// Those that are installed, sorted by name. They live as long as the program.
std::vector<const Encoder*> installedEncoders();

/// One line of a list for users.
struct EncoderListing {
    enum class State { BuiltIn, Installed, Fetchable };

    EncoderInfo info;
    State state = State::BuiltIn;
    qint64 bytes = 0; ///< On disk, or to download.

    /// The state and the size in words.
    QString status() const;
};

/// All that can be used now, then all that can be fetched.
std::vector<EncoderListing> listEncoders();

/// Sentences on whether pretrained encoders can run, and on the size and place of their cache.
QString describeRuntime();
QString describeCodeCache();

/// As in "88 MB".
QString megabytesText(qint64 bytes);

} // namespace understudy
