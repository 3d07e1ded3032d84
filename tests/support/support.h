#pragma once

#include "core/base/error.h"
#include "core/data/dataset.h"
#include "core/numeric/random.h"

#include <QTemporaryDir>

#include <functional>

namespace understudy::testing {

/// The path of a file under tests/fixtures.
QString fixture(const QString& name);

/// The Error that `action` throws, if any.
std::optional<Error> errorOf(const std::function<void()>& action);

/// The message of the BadInput error that `action` throws; empty when it throws none, or another.
QString refusalOf(const std::function<void()>& action);

/// A complaint that quotes `text`; empty when it contains `part`.
QString unlessContains(const QString& text, const QString& part);

/// A table from rows of cells.
Dataset tableOf(const QStringList& names, const std::vector<std::vector<std::string>>& rows);

/// Gives the column's cells to other records, at random.
void shuffleCells(TextColumn& column, Random& random);

/// Gives `count` records from `first` on this text, which the column must not hold yet.
void setCells(TextColumn& column, std::size_t first, std::size_t count, std::string_view text);

/// A temporary folder that is also UNDERSTUDY_HOME while it lives, so its ledger starts empty.
class Scratch {
public:
    Scratch();
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch();

    QString path(const QString& name) const { return m_folder.filePath(name); }
    /// Writes a file, with any folders it needs, and returns its path.
    QString write(const QString& name, const QByteArray& content) const;
    QByteArray read(const QString& name) const;

private:
    QTemporaryDir m_folder;
    QByteArray m_previousHome;
};

} // namespace understudy::testing

/// Fails unless `actual` is within `tolerance` of `expected`, and prints both.
#define VERIFY_NEAR(actual, expected, tolerance)                                                   \
    do {                                                                                           \
        const double got_ = (actual);                                                              \
        const double wanted_ = (expected);                                                         \
        QVERIFY2(qAbs(got_ - wanted_) <= (tolerance),                                              \
                 qPrintable(QString::asprintf("%s is %.9g, not %.9g", #actual, got_, wanted_)));   \
    } while (false)

/// Fails unless `text` contains `part`, and prints the text.
#define VERIFY_CONTAINS(text, part)                                                                \
    do {                                                                                           \
        const QString fault_ = understudy::testing::unlessContains(text, part);                    \
        QVERIFY2(fault_.isEmpty(), qPrintable(fault_));                                            \
    } while (false)
