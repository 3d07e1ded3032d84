#pragma once

#include "app/gui/page.h"
#include "app/gui/shell/run_command.h"

class QSlider;

namespace understudy {

class EpsilonSlider;
class SceneView;

/// See what a run learned. On practice data, drag ε and watch it change.
class ExplorePage : public Page {
    Q_OBJECT

public:
    explicit ExplorePage(Session& session);

protected:
    void refresh() override;
    void hideEvent(QHideEvent* event) override;

private:
    QWidget* makeLiveRow();
    void showSummary(const Run& run);
    void offerOption(const Request& request);
    void trySliders();
    void keepTrial();
    void copyRunCommand(Language language);

    Job* m_drawing;
    QLabel* m_heading;
    QLabel* m_summary;
    SceneView* m_scene;
    QWidget* m_liveRow = nullptr;
    EpsilonSlider* m_slider;
    QLabel* m_epsilon;
    /// The method's option that is worth watching, if it has one.
    std::optional<OptionSpec> m_option;
    QSlider* m_optionSlider;
    QLabel* m_optionValue;
    /// Empty until its slider is moved.
    std::optional<QString> m_triedValue;
    QPushButton* m_keep;
    QPushButton* m_copy;
    QPushButton* m_copyPython;
    /// The run at the sliders' values, which is on show but not in the session's list.
    std::optional<Run> m_trial;
    std::shared_ptr<const Model> m_shown;
};

} // namespace understudy
