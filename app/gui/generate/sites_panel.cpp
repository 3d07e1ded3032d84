#include "app/gui/generate/sites_panel.h"

#include "app/gui/shell/session.h"
#include "core/methods/federated.h"
#include "core/methods/registry.h"
#include "core/workflow/sites/site_split.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFileDialog>
#include <QHBoxLayout>
#include <QLabel>
#include <QPushButton>
#include <QSpinBox>

#include <algorithm>

namespace understudy {
namespace {

using Split = Sites::Split;

/// The list has "One site", and then the splits in their order.
int rowOf(const Sites& sites) {
    return sites == Sites() ? 0 : 1 + static_cast<int>(sites.split);
}

QString hintFor(const Sites& sites) {
    if (sites == Sites())
        return SitesPanel::tr("All records are in one place.");
    if (sites.split != Split::Files)
        return SitesPanel::tr("Each person goes to one site. The sites share only noisy messages, "
                              "and the run costs ε once.");
    QStringList names;
    for (const QString& file : sites.files)
        names << QFileInfo(file).fileName();
    if (names.isEmpty())
        return SitesPanel::tr(
            "The open data is the first site's. Choose a file for each other one.");
    return SitesPanel::tr("The open data, and %1. Each is charged to its own budget: %2.")
        .arg(names.join(", "), sites.differentPeople ? SitesPanel::tr("all of ε")
                                                     : SitesPanel::tr("an equal part of ε"));
}

} // namespace

SitesPanel::SitesPanel(Session& session)
    : Card(tr("Sites")),
      m_session(session),
      m_split(new QComboBox),
      m_count(new QSpinBox),
      m_column(new QComboBox),
      m_files(new QPushButton(tr("Choose &files…"))),
      m_differentPeople(new QCheckBox(tr("&Nobody has records at two sites"))),
      m_hint(hintLabel()) {
    m_split->setObjectName("split");
    m_split->setAccessibleName(tr("Sites"));
    m_split->addItems({tr("One site"), tr("Split evenly"), tr("Split with skewed labels"),
                       tr("Split by a column"), tr("One file for each site")});
    m_count->setObjectName("siteCount");
    m_count->setAccessibleName(tr("Number of sites"));
    m_count->setMaximum(Study::mostSites);
    m_count->setSuffix(tr(" sites"));
    m_count->setKeyboardTracking(false);
    m_column->setObjectName("siteColumn");
    m_column->setAccessibleName(tr("Column that tells the sites"));
    m_column->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_column->setMinimumContentsLength(8);
    m_differentPeople->setObjectName("differentPeople");
    auto* row = new QHBoxLayout;
    row->addWidget(m_split, 1);
    row->addWidget(m_column, 1);
    row->addWidget(m_count);
    row->addWidget(m_files);
    body()->addLayout(row);
    body()->addWidget(m_differentPeople);
    body()->addWidget(m_hint);

    connect(m_split, &QComboBox::activated, this, &SitesPanel::chooseSplit);
    connect(m_files, &QPushButton::clicked, this, &SitesPanel::chooseFiles);
    connect(m_count, &QSpinBox::valueChanged, this,
            [this](int count) { store([&](Sites& sites) { sites.count = count; }); });
    connect(m_column, &QComboBox::activated, this,
            [this] { store([&](Sites& sites) { sites.column = m_column->currentText(); }); });
    connect(m_differentPeople, &QCheckBox::clicked, this,
            [this](bool on) { store([&](Sites& sites) { sites.differentPeople = on; }); });
    connect(&session, &Session::requestChanged, this, &SitesPanel::showRequest);
    showRequest();
}

bool SitesPanel::appliesTo(const Request& request, DataKind kind) {
    return request.links.empty() &&
           worksAcrossSites(request.method.isEmpty() ? recommendedMethod(kind)
                                                     : findMethod(request.method));
}

void SitesPanel::showRequest() {
    const Sites& sites = m_session.request().sites;
    const bool wanted =
        m_session.source() &&
        (sites != Sites() || appliesTo(m_session.request(), m_session.source()->data->kind));
    setHidden(!wanted);
    if (!wanted)
        return;
    const bool byColumn = sites.split == Split::Column;
    const bool byFile = sites.split == Split::Files;
    const QSignalBlocker quiet(m_count);
    m_split->setCurrentIndex(rowOf(sites));
    m_count->setMinimum(byColumn ? 1 : 2);
    m_count->setSpecialValueText(byColumn ? tr("one for each value") : QString());
    m_count->setValue(static_cast<int>(sites.count));
    m_count->setVisible(sites != Sites() && !byFile);
    m_column->clear();
    m_column->addItems(m_session.source()->data->outline().columns);
    m_column->setCurrentIndex(m_column->findText(sites.column));
    m_column->setVisible(byColumn);
    m_files->setVisible(byFile);
    m_differentPeople->setVisible(byFile);
    m_differentPeople->setChecked(sites.differentPeople);
    m_hint->setText(hintFor(sites));
}

void SitesPanel::chooseSplit() {
    constexpr std::size_t usualCount = 5;
    const int row = m_split->currentIndex();
    store([&](Sites& sites) {
        if (row == rowOf(sites))
            return;
        const auto split = static_cast<Split>(std::max(0, row - 1));
        const bool counted = row > 0 && (split == Split::Even || split == Split::Skewed);
        sites = {.count = !counted          ? 1
                          : sites.count > 1 ? sites.count
                                            : usualCount,
                 .split = split,
                 .column = split == Split::Column ? m_column->itemText(0) : QString()};
    });
}

void SitesPanel::chooseFiles() {
    const QStringList files = QFileDialog::getOpenFileNames(
        this, tr("The other sites' data"), QFileInfo(m_session.state().location).path());
    if (!files.isEmpty())
        store([&](Sites& sites) { sites = {.split = Split::Files, .files = files}; });
}

void SitesPanel::store(const std::function<void(Sites&)>& change) {
    Request request = m_session.request();
    change(request.sites);
    m_session.setRequest(request);
}

} // namespace understudy
