#include "app/gui/explore/scene_view.h"

#include "app/gui/shell/holder_columns.h"
#include "widgets/image_rows.h"
#include "widgets/link_view.h"
#include "widgets/parts.h"
#include "widgets/records_view.h"
#include "widgets/storyboard_view.h"
#include "widgets/timeline_view.h"

#include <QCheckBox>
#include <QComboBox>
#include <QHBoxLayout>
#include <QLabel>
#include <QSplitter>

#include <set>

namespace understudy {
namespace {

/// A tab's content, a little below the tabs.
QWidget* spaced(QWidget* content) {
    auto* page = new QWidget;
    auto* layout = new QVBoxLayout(page);
    layout->setContentsMargins(0, 10, 0, 0);
    layout->addWidget(content);
    return page;
}

Card* carded(QWidget* content) {
    auto* card = new Card;
    card->body()->setContentsMargins(8, 8, 8, 8);
    card->body()->addWidget(content, 1);
    return card;
}

/// Those that the clusters of one of the map's groups drew.
Records samplesOfClass(const Records& samples, const ClusterMap& map, int group) {
    std::set<int> ids;
    for (const Cluster& cluster : map.clusters) {
        if (cluster.group == group)
            ids.insert(cluster.id);
    }
    std::vector<std::size_t> own;
    for (std::size_t record = 0; record < samples.clusters.size(); ++record) {
        if (ids.contains(samples.clusters[record]))
            own.push_back(record);
    }
    return samples.select(own);
}

ImageRow rowWhere(const QString& title, const std::vector<int>& keys, int key) {
    ImageRow row{title};
    for (std::size_t record = 0; record < keys.size(); ++record) {
        if (keys[record] == key)
            row.records.push_back(record);
    }
    return row;
}

} // namespace

SceneView::SceneView(Session& session)
    : m_sampling(new Job(session.jobs(), JobRunner::Lane::Quick, this)),
      m_comparing(new Job(session.jobs(), JobRunner::Lane::Long, this)),
      m_table(new QComboBox),
      m_columns(new HolderColumns(session)),
      m_plot(new PlotView),
      m_fit(hintLabel()),
      m_showReal(new QCheckBox(tr("Show the &real points"))),
      m_cluster(new QComboBox),
      m_clusterSamples(new RecordsView),
      m_links(new LinkView),
      m_grouping(new QComboBox),
      m_gallery(new ImageRowsModel(this)),
      m_samples(new RecordsView),
      m_timelines(new TimelineView),
      m_warnings(plainLabel()),
      m_lost(plainLabel()),
      m_mark(holderOnlyMark()) {
    m_samples->setObjectName("samples");
    m_columns->setObjectName("columns");
    addTab(spaced(carded(m_columns)), tr("Columns"));
    addTab(spaced(makeClusters()), tr("Clusters"));
    addTab(spaced(carded(m_links)), tr("Links"));
    addTab(makeGallery(), tr("Gallery"));
    addTab(spaced(m_samples), tr("Samples"));
    addTab(spaced(carded(m_timelines)), tr("Timelines"));
    addTab(spaced(makeNotes()), tr("Notes"));
    setCornerWidget(makeTableChoice());
    connect(this, &QTabWidget::currentChanged, this, &SceneView::noteLook);
    for (const Job* job : {m_sampling, m_comparing})
        connect(job, &Job::failed, this, &SceneView::failed);
}

QWidget* SceneView::makeTableChoice() {
    m_table->setObjectName("table");
    m_table->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_table->setMinimumContentsLength(16);
    connect(m_table, &QComboBox::activated, this, [this] { showScene(true); });
    auto* title = new QLabel(tr("&Table"));
    title->setBuddy(m_table);
    auto* corner = new QWidget;
    auto* layout = new QHBoxLayout(corner);
    layout->setContentsMargins(0, 0, 0, 4);
    layout->addWidget(title);
    layout->addWidget(m_table);
    return corner;
}

QWidget* SceneView::makeClusters() {
    m_plot->setObjectName("clusters");
    m_cluster->setObjectName("cluster");
    m_cluster->setAccessibleName(tr("Cluster"));
    m_cluster->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_clusterSamples->setObjectName("clusterSamples");
    Card* left = carded(m_plot);
    auto* under = new QHBoxLayout;
    under->setContentsMargins(6, 0, 0, 0);
    under->addWidget(m_fit, 1);
    under->addWidget(m_showReal);
    left->body()->addLayout(under);

    auto* right = new QWidget;
    auto* layout = new QVBoxLayout(right);
    layout->setContentsMargins({});
    layout->addWidget(m_cluster);
    layout->addWidget(m_clusterSamples, 1);
    layout->addWidget(hintLabel(tr(
        "Click a cluster's centre to see its samples, or a class in the legend to see it alone.")));
    auto* split = new QSplitter;
    split->addWidget(left);
    split->addWidget(right);
    split->setChildrenCollapsible(false);
    split->setHandleWidth(10);
    split->setSizes({6600, 3400});

    connect(m_showReal, &QCheckBox::toggled, this, [this] { drawClusters(true); });
    const auto choose = [this](int entry) {
        m_cluster->setCurrentIndex(entry);
        drawClusters(true);
        showCluster();
    };
    connect(m_cluster, &QComboBox::activated, this, choose);
    // A second click on a cluster goes back to all of them.
    connect(m_plot, &PlotView::markClicked, this, [this, choose](int mark) {
        choose(m_cluster->currentIndex() == mark + 1 ? 0 : mark + 1);
    });
    connect(m_plot, &PlotView::isolatedChanged, this, [choose] { choose(0); });
    return split;
}

QWidget* SceneView::makeGallery() {
    m_grouping->setObjectName("grouping");
    m_grouping->setAccessibleName(tr("Group the images"));
    connect(m_grouping, &QComboBox::activated, this, &SceneView::showGallery);
    auto* top = new QWidget;
    auto* row = new QHBoxLayout(top);
    row->setContentsMargins({});
    row->addWidget(m_grouping);
    row->addWidget(hintLabel(tr("Double-click an image to enlarge it.")), 1);
    QTableView* view = imageRowsView(m_gallery);
    view->setObjectName("gallery");
    QWidget* page = spaced(top);
    static_cast<QVBoxLayout*>(page->layout())->addWidget(view, 1);
    return page;
}

QWidget* SceneView::makeNotes() {
    m_warnings->setObjectName("warnings");
    m_lost->setObjectName("lost");
    auto* card = new Card(tr("Warnings of this run"));
    card->body()->addWidget(m_warnings);
    card->body()->addSpacing(12);
    auto* heading = new QHBoxLayout;
    heading->addWidget(headingLabel(tr("Too rare to keep")), 1);
    heading->addWidget(m_mark);
    card->body()->addLayout(heading);
    card->body()->addWidget(m_lost);
    card->body()->addStretch();
    return scrolling(card);
}

void SceneView::setScene(Scene scene, bool keepView) {
    m_scene = std::move(scene);
    offerTables();
    showScene(keepView);
}

void SceneView::offerTables() {
    const QVariant before = m_table->currentData();
    const auto& links = m_scene.run.statement.request.links;
    m_table->clear();
    for (const SceneTable& table : m_scene.tables) {
        const QString& name = table.drawn.name;
        m_table->addItem(links.table(name).isPublic ? tr("%1 (public)").arg(name.simplified())
                                                    : name.simplified(),
                         name);
    }
    const int again = m_table->findData(before);
    m_table->setCurrentIndex(
        again >= 0 ? again : static_cast<int>(mostTellingTable(m_scene.tables, links)));
    cornerWidget()->setVisible(!m_scene.tables.empty());
}

void SceneView::showRows() {
    if (m_scene.tables.empty()) {
        const Domain& domain = m_scene.run.model->domain();
        m_samples->setRecords(domain, *m_scene.samples);
        return m_timelines->setRecords(domain, m_scene.samples);
    }
    const SceneTable& table = m_scene.tables[m_table->currentIndex()];
    PeopleRows rows = table.timelines.value_or(PeopleRows());
    m_samples->setRecords(table.drawn.domain, table.drawn.records);
    m_timelines->setRecords(rows.domain, std::make_shared<const Records>(std::move(rows.records)),
                            std::move(rows.isBlank));
}

void SceneView::showScene(bool keepView) {
    const Domain& domain = m_scene.run.model->domain();
    bool hasTimelines = domain.hasHistories;
    if (!m_scene.tables.empty()) {
        const SceneTable& table = m_scene.tables[m_table->currentIndex()];
        m_scene.setViews(table.views);
        hasTimelines = table.timelines.has_value();
    }
    m_cluster->clear();
    m_cluster->addItem(tr("Samples of all clusters"));
    for (std::size_t index = 0; m_scene.map && index < m_scene.map->clusters.size(); ++index)
        m_cluster->addItem(clusterName(*m_scene.map, index));
    for (int index = 0; index < std::ssize(m_scene.points.means); ++index)
        m_cluster->setItemIcon(index + 1, QPixmap::fromImage(m_scene.points.means[index]));
    m_fit->setText(m_scene.map ? m_scene.map->summary : QString());
    m_showReal->setVisible(!m_scene.points.real.empty());
    if (!keepView) {
        m_plot->clear();
        m_grouping->clear();
        if (!domain.classes.empty())
            m_grouping->addItem(tr("One row for each class"), false);
        if (m_scene.map)
            m_grouping->addItem(tr("One row for each cluster"), true);
    }
    drawClusters(keepView);
    showCluster();
    m_links->setGraph(m_scene.graph.value_or(LinkGraph()));
    showGallery();
    showRows();
    showStoryboards(keepView);
    showNotes();
    showCharts();

    const int before = currentIndex();
    const SceneColumns& columns = columnsOnShow();
    setTabVisible(indexOfTab(Columns), !columns.columns.empty());
    setTabVisible(indexOfTab(Clusters), m_scene.map.has_value());
    setTabVisible(indexOfTab(Links), m_scene.graph.has_value());
    setTabVisible(indexOfTab(Images), domain.kind == DataKind::Images && m_grouping->count() > 0);
    setTabVisible(indexOfTab(Timelines), hasTimelines);
    setCurrentIndex(keepView && isTabVisible(before) ? before : firstTab());
    m_columns->present(columns.columns, columns.areReal);
    noteLook();
}

const SceneColumns& SceneView::columnsOnShow() const {
    static const SceneColumns none;
    const auto found = m_scene.columns.find(m_table->currentData().toString());
    return found == m_scene.columns.end() ? none : found->second;
}

int SceneView::firstTab() const {
    // A picture of the plane shows all there is to a table of two columns.
    const bool hasPlane =
        m_scene.map || std::ranges::any_of(m_scene.storyboards, &Storyboard::inPlane);
    const bool planeSaysAll = hasPlane && columnsOnShow().columns.size() <= 2;
    if (isTabVisible(indexOfTab(Columns)) && !planeSaysAll)
        return indexOfTab(Columns);
    int tab = 0;
    while (!isTabVisible(tab) || tab == indexOfTab(Columns))
        ++tab;
    return tab;
}

void SceneView::noteLook() {
    if (currentIndex() == indexOfTab(Notes) && m_scene.lostIsPrivate)
        emit holderLooked();
}

void SceneView::drawClusters(bool keepAxes) {
    if (!m_scene.map)
        return m_plot->clear();
    ClusterPoints points = m_scene.points;
    if (!m_showReal->isChecked())
        points.real = {};
    plotClusters(*m_plot, *m_scene.map, points, m_cluster->currentIndex() - 1, keepAxes);
}

void SceneView::showCluster() {
    const auto model = m_scene.run.model;
    if (!m_scene.map || m_cluster->currentIndex() <= 0) {
        m_sampling->discard();
        // The classes' series come last, after any real points.
        const auto others =
            m_scene.map ? std::ssize(m_plot->chart().series) - m_scene.map->groups.size() : 0;
        const auto group = static_cast<int>(m_plot->isolated() - others);
        const bool isAlone =
            m_scene.map && m_scene.map->groups.size() > 1 && m_plot->isolated() >= others;
        m_cluster->setItemText(0, isAlone ? tr("Samples of %1").arg(m_scene.map->groups[group])
                                          : tr("Samples of all clusters"));
        return m_clusterSamples->setRecords(
            model->domain(),
            isAlone ? samplesOfClass(*m_scene.samples, *m_scene.map, group) : *m_scene.samples);
    }
    const Selection selection{.cluster = m_scene.map->clusters[m_cluster->currentIndex() - 1].id};
    m_sampling->start(
        {},
        [model, selection](const JobContext& job) {
            return drawGlimpse(*model, 120, selection, job.progress);
        },
        [this, model](Records records) {
            m_clusterSamples->setRecords(model->domain(), std::move(records));
        });
}

void SceneView::showGallery() {
    const Domain& domain = m_scene.run.model->domain();
    std::vector<ImageRow> rows;
    if (m_scene.map && m_grouping->currentData().toBool()) {
        for (std::size_t index = 0; index < m_scene.map->clusters.size(); ++index)
            rows.push_back(rowWhere(clusterName(*m_scene.map, index), m_scene.samples->clusters,
                                    m_scene.map->clusters[index].id));
        for (std::size_t index = 0; index < m_scene.points.means.size(); ++index)
            rows[index].mean = m_scene.points.means[index];
    } else {
        for (int label = 0; label < static_cast<int>(domain.classes.size()); ++label)
            rows.push_back(rowWhere(domain.classes[label].name, m_scene.samples->labels, label));
    }
    std::erase_if(rows, [&](const ImageRow& row) {
        return (row.records.empty() && row.mean.isNull()) || domain.kind != DataKind::Images;
    });
    for (ImageRow& row : rows) {
        if (row.mean.isNull())
            row.mean = meanImage(*m_scene.samples, domain.shape, row.records);
    }
    m_gallery->setRows(m_scene.samples, domain.shape, std::move(rows));
}

void SceneView::showStoryboards(bool keepView) {
    m_comparing->discard();
    for (; m_storyboards.size() > m_scene.storyboards.size(); m_storyboards.pop_back())
        delete widget(indexOfTab(Columns) - 1);
    while (m_storyboards.size() < m_scene.storyboards.size()) {
        auto* view = new StoryboardView;
        connect(view, &StoryboardView::comparisonWanted, this, &SceneView::compareWithReal);
        insertTab(indexOfTab(Columns), spaced(carded(view)), {});
        m_storyboards.push_back(view);
    }
    for (int index = 0; index < indexOfTab(Columns); ++index) {
        const Storyboard& board = m_scene.storyboards[index];
        setTabText(index, plainCaption(board.title));
        m_storyboards[index]->setStoryboard(board, m_scene.run.model->domain(),
                                            m_scene.comparable.has_value(), keepView);
    }
}

void SceneView::compareWithReal() {
    m_comparing->start(
        tr("Comparing the rounds with the real data"),
        [source = *m_scene.comparable, run = m_scene.run](const JobContext& job) {
            return compareRounds(source, run, Ledger(), job.progress);
        },
        [this](const HolderOnly<RoundsCompared>& compared) {
            for (StoryboardView* view : m_storyboards)
                view->setComparison(compared.showToHolder(), !m_scene.comparable->practice);
            emit holderLooked();
        });
}

void SceneView::showCharts() {
    const int charts = static_cast<int>(m_scene.charts.size());
    while (count() > indexOfTab(FirstChart) + charts)
        delete widget(count() - 1);
    while (count() < indexOfTab(FirstChart) + charts)
        addTab(spaced(carded(new PlotView)), {});
    for (int index = 0; index < charts; ++index) {
        const Chart& chart = m_scene.charts[index];
        setTabText(indexOfTab(FirstChart) + index,
                   plainCaption(fontMetrics().elidedText(chart.title, Qt::ElideRight, 220)));
        widget(indexOfTab(FirstChart) + index)->findChild<PlotView*>()->setChart(chart);
    }
}

void SceneView::showNotes() {
    const Statement& statement = m_scene.run.statement;
    const qsizetype notes = statement.warnings.size() + m_scene.lost.size();
    setTabText(indexOfTab(Notes), notes == 0 ? tr("Notes") : tr("Notes (%1)").arg(notes));
    m_warnings->setText(statement.warnings.isEmpty() ? tr("None.")
                                                     : statement.warnings.join("\n\n"));
    m_lost->setText(m_scene.lost.isEmpty() ? tr("Nothing is known to be lost.")
                                           : m_scene.lost.join("\n\n"));
    m_mark->setVisible(m_scene.lostIsPrivate);
}

} // namespace understudy
