#include "core/methods/model.h"

#include "core/base/phrase.h"

namespace understudy {

ModelWording Model::wording() const {
    return {
        .subject = phrase("This synthetic data"),
        .title = phrase("Synthetic version of %1"),
        .productType = "Synthetic data",
        .postProcessing = distinctRecords()
                              ? phrase("The model is a fixed set of records. Drawing more than it "
                                       "holds repeats them, and costs nothing.")
                              : phrase("A model is fitted to the noisy statistics, and records are "
                                       "drawn from it. Any number of them cost nothing more."),
        .unsuitableUses = {
            phrase("Ordinary significance tests and confidence intervals. They ignore the noise "
                   "and the model, so on synthetic records they give false discoveries."),
            phrase("Rare values, outliers and small groups, which the noise distorts most."),
            phrase("Decisions about any one person. No synthetic record stands for a real one.")}};
}

} // namespace understudy
