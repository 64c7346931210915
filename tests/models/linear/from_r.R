# Writes from_r.json. Run from this folder: Rscript from_r.R PATH/TO/movies651.csv
library(jsonlite)
movies <- subset(read.csv(commandArgs(TRUE)[1]), !is.na(runtime))
full <- lm(imdb_rating ~ genre + mpaa_rating + best_pic_nom + best_dir_win + top200_box + thtr_rel_year + thtr_rel_day +
             runtime * log(imdb_num_votes), movies)
null <- lm(imdb_rating ~ 1, movies)
moves <- function(start, direction, k) {
  path <- step(start, formula(full), direction = direction, k = k, trace = 0)
  list(moves = as.character(path$anova$Step[-1]), aic = AIC(path), bic = BIC(path))
}
by_p <- function(fit, direction) {
  taken <- character()
  repeat {
    adding <- direction == "forward"
    tests <- if (adding) add1(fit, formula(full), test = "F") else drop1(fit, test = "F")
    p <- setNames(tests[["Pr(>F)"]], rownames(tests))[-1]
    best <- if (adding) which.min(p) else which.max(p)
    if (adding == (p[best] > 0.05)) return(list(moves = taken, aic = AIC(fit), bic = BIC(fit)))
    taken <- c(taken, paste(if (adding) "+" else "-", names(best)))
    fit <- update(fit, paste(". ~ .", tail(taken, 1)))
  }
}
bic <- log(nrow(movies))
paths <- list(
  "backward-aic" = moves(full, "backward", 2), "backward-bic" = moves(full, "backward", bic),
  "forward-aic" = moves(null, "forward", 2), "forward-bic" = moves(null, "forward", bic),
  "both-bic" = moves(full, "both", bic), "backward-p" = by_p(full, "backward"), "forward-p" = by_p(null, "forward")
)

fit <- lm(imdb_rating ~ genre + runtime + log(imdb_num_votes), movies)
movies$f <- fitted(fit)
movies$e <- resid(fit)
movies$before <- c(0, head(movies$e, -1))
added <- function(terms) unlist(anova(fit, update(fit, paste(". ~ . +", terms)))[2, c("F", "Pr(>F)")], use.names = FALSE)
koenker <- nrow(movies) * summary(update(fit, I(e^2) ~ .))$r.squared
shapiro <- shapiro.test(movies$e)
worst <- max(abs(rstudent(fit)))
x <- model.matrix(fit)
bread <- solve(crossprod(x))
origin <- lm(imdb_rating ~ 0 + mpaa_rating + runtime, movies)
write_json(list(
  paths = paths,
  checks = list(
    linearity = added("I(f^2) + I(f^3)"), normality = c(unname(shapiro$statistic), shapiro$p.value),
    "constant variance" = c(koenker, pchisq(koenker, fit$rank - 1, lower.tail = FALSE)), independence = added("before"),
    "no outliers" = c(worst, 2 * nrow(movies) * pt(-worst, fit$df.residual - 1))
  ),
  rows = lapply(list(standardised = rstandard(fit), studentised = rstudent(fit), leverage = hatvalues(fit),
                     cooks = cooks.distance(fit)), function(values) unname(values[1:3])),
  term_p = drop1(fit, test = "F")[["Pr(>F)"]][-1],
  runtime_interval = unname(confint(fit)["runtime", ]),
  runtime_hc1 = sqrt((bread %*% crossprod(x * movies$e) %*% bread)["runtime", "runtime"] * nrow(x) / fit$df.residual),
  confidence = unname(predict(fit, movies[1:2, ], interval = "confidence")),
  prediction = unname(predict(fit, movies[1:2, ], interval = "prediction")),
  no_intercept = list(estimate = unname(coef(origin)), adjusted_r2 = summary(origin)$adj.r.squared)
), "from_r.json", digits = I(10), auto_unbox = TRUE, pretty = TRUE)
