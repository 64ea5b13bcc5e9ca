# Rscript peers.R METHOD ROWS.csv LABELS.txt K_MAX: writes the labels, or nothing where it fails.
suppressPackageStartupMessages({library(cluster); library(mclust); library(fpc)})
given <- commandArgs(TRUE)
x <- as.matrix(read.csv(given[2], header = FALSE))
set.seed(1)
most <- min(as.integer(given[4]), nrow(unique(x)) %/% 3)
fit <- function(x, k) kmeans(x, k, nstart = 5, iter.max = 30)
cut_into <- function(k) if (k == 1) rep(1, nrow(x)) else fit(x, k)$cluster
methods <- list(
  clusGap = function() {
    table <- clusGap(x, fit, most, B = 20, verbose = FALSE)$Tab
    cut_into(maxSE(table[, "gap"], table[, "SE.sim"]))
  },
  mclust = function() {
    models <- if (ncol(x) > 20) c("EII", "VII", "EEI", "VVI") else c("EII", "VII", "EEI", "VVI", "EEE", "VVV")
    # Every k up to 80, in hundreds of columns, is too slow.
    ks <- if (most > 60) round(seq(1, most, length.out = 8)) else 1:most
    Mclust(x, ks, models, verbose = FALSE)$classification
  },
  strength = function() cut_into(prediction.strength(x, 2, most, M = 10)$optimalk)
)
labels <- tryCatch(suppressWarnings(methods[[given[1]]]()), error = function(e) NULL)
cat(labels, file = given[3])
