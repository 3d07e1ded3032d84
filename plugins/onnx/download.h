#pragma once

#include "core/base/progress.h"

#include <QByteArray>
#include <QUrl>

namespace understudy::onnx {

/// See ModelHost::download(). It waits for a busy server, and resumes after a cut connection.
/// HF_TOKEN goes to the server of `url` alone, and to none that it redirects to.
QByteArray download(const QUrl& url, qint64 size, const Progress& progress);

} // namespace understudy::onnx
