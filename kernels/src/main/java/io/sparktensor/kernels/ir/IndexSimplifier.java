package io.sparktensor.kernels.ir;

import java.util.List;

/** Folds index arithmetic, so that constant sizes shorten the code and can be read on the host. */
final class IndexSimplifier {
  private IndexSimplifier() {}

  static Term simplify(Term term) {
    List<Term> arguments = term.arguments();
    if (term.op() == Op.SELECT && arguments.get(0).op() == Op.CONSTANT) {
      return arguments.get(arguments.get(0).number() != 0 ? 1 : 2);
    }
    if (term.type() != Scalar.INDEX || arguments.size() != 2) {
      return term;
    }
    Term a = arguments.get(0);
    Term b = arguments.get(1);
    if (a.op() == Op.CONSTANT && b.op() == Op.CONSTANT) {
      return fold(term, a.number(), b.number());
    }
    return switch (term.op()) {
      case ADD -> a.isIndex(0) ? b : b.isIndex(0) ? a : term;
      case SUBTRACT -> b.isIndex(0) ? a : term;
      case MULTIPLY -> a.isIndex(0) || b.isIndex(1) ? a : b.isIndex(0) || a.isIndex(1) ? b : term;
      case DIVIDE -> b.isIndex(1) ? a : term;
      case REMAINDER -> b.isIndex(1) ? Term.index(0) : term;
      default -> term;
    };
  }

  private static Term fold(Term term, long a, long b) {
    return switch (term.op()) {
      case ADD -> Term.index(a + b);
      case SUBTRACT -> Term.index(a - b);
      case MULTIPLY -> Term.index(a * b);
      // Only the coordinates of an empty tensor divide by zero, and nothing reads them.
      case DIVIDE -> Term.index(b == 0 ? 0 : a / b);
      case REMAINDER -> Term.index(b == 0 ? 0 : a % b);
      case MIN -> Term.index(Math.min(a, b));
      case MAX -> Term.index(Math.max(a, b));
      default -> term;
    };
  }
}
