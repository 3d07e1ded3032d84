#pragma once

#include <QStringList>

#include <functional>

namespace understudy {

/// How long work reports to its caller and learns that it should stop. The default does neither.
///
/// What a private run reports must be public or noisy, like everything else that it shows.
/// Reading and encoding come before the charge, and report only to the holder's screen.
struct Progress {
    /// Gets the stage's name and the fraction of the work done, on the thread that works.
    std::function<void(const QString& stage, double fraction)> onReport;
    /// May be called from any thread.
    std::function<bool()> stopRequested;
    /// Gets what the checks before a charge found in the real records. It is for the holder only.
    std::function<void(const QStringList& notes)> onHolderNotes;

    /// Throws Error::Kind::Cancelled after a stop request. Call it several times a second.
    void checkpoint() const;
    /// A checkpoint that also reports.
    void report(const QString& stage, double fraction) const;
    /// A Progress whose 0 to 1 is `from` to `to` of this one.
    Progress part(double from, double to) const;
};

} // namespace understudy
