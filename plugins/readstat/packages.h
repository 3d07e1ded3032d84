#pragma once

// The files of the statistics packages Stata, SPSS and SAS.

#include "core/io/typed/typed_format.h"

namespace understudy {

/// What sets one package's files apart.
struct Package {
    QString family; ///< As in ColumnForm.
    QString title;
    double epoch = 0;      ///< In days from 1970.
    double unitsInDay = 1; ///< Of a date.
    double unitsInSecond = 1;

    static Package ofFile(const QString& path);

    bool isStata() const { return family == "stata"; }
    bool isSpss() const { return family == "spss"; }
    bool isSas() const { return family == "sas"; }

    /// The kind of time that a number with this display format is; Unknown for a plain number.
    Storage timeOfFormat(const QString& format) const;
    /// The usual display format of a kind of time.
    QString formatOfTime(Storage storage) const;
};

void readPackageFile(const QString& path, const ReadOptions& options, TypedTableBuilder& table,
                     const Progress& progress);

/// Returns warnings.
QStringList writePackageFile(const QString& path, const SyntheticStream& synthetic,
                             const Progress& progress);

/// The names that the package allows, each as near to its column's as can be.
QStringList allowedNames(const QStringList& names, const Package& package);

} // namespace understudy
