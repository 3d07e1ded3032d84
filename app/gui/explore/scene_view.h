#pragma once

#include "app/gui/explore/scene.h"
#include "app/gui/shell/session.h"

#include <QTabWidget>

class QCheckBox;
class QComboBox;
class QLabel;

namespace understudy {

class HolderColumns;
class ImageRowsModel;
class LinkView;
class RecordsView;
class StoryboardView;
class TimelineView;

/// One tab for each thing that a Scene holds.
class SceneView : public QTabWidget {
    Q_OBJECT

public:
    explicit SceneView(Session& session);

    /// With `keepView` the tab and the axes stay, so that only the change moves.
    void setScene(Scene scene, bool keepView);

signals:
    void failed(const understudy::Error& error);
    /// The holder saw a comparison with the real records.
    void holderLooked();

private:
    /// The tabs of storyboards come before these, and those of charts after them.
    enum Tab { Columns, Clusters, Links, Images, Samples, Timelines, Notes, FirstChart };

    int indexOfTab(Tab tab) const { return static_cast<int>(m_storyboards.size()) + tab; }

    QWidget* makeClusters();
    QWidget* makeGallery();
    QWidget* makeNotes();
    QWidget* makeTableChoice();
    void offerTables();
    void showScene(bool keepView);
    void showRows();
    const SceneColumns& columnsOnShow() const;
    int firstTab() const;
    void drawClusters(bool keepAxes);
    void showCluster();
    void showGallery();
    void showStoryboards(bool keepView);
    void compareWithReal();
    void showCharts();
    void showNotes();
    void noteLook();

    Scene m_scene;
    Job* m_sampling;
    Job* m_comparing;
    std::vector<StoryboardView*> m_storyboards;
    QComboBox* m_table;
    HolderColumns* m_columns;
    PlotView* m_plot;
    QLabel* m_fit;
    QCheckBox* m_showReal;
    QComboBox* m_cluster;
    RecordsView* m_clusterSamples;
    LinkView* m_links;
    QComboBox* m_grouping;
    ImageRowsModel* m_gallery;
    RecordsView* m_samples;
    TimelineView* m_timelines;
    QLabel* m_warnings;
    QLabel* m_lost;
    QWidget* m_mark;
};

} // namespace understudy
