package io.sparktensor.kernels.fusion;

import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Reduce;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Work that needs no memory between its steps: {@code root}, with all that it reads back to the
 * inputs and earlier stages. That includes at most one reduction.
 *
 * @param reads the inputs and earlier results that it loads
 * @param target where the root is stored
 * @param partials where a schedule may keep states between passes
 * @param weight about how many terms one element takes
 * @param readAxis the root's axis along which its sources lie in memory, or -1
 * @param foldsAcross whether its reduction keeps the last axis, and its source lies along that one
 */
public record Stage(
    Node root,
    @Nullable Reduce reduce,
    List<Node> reads,
    Region target,
    Region partials,
    int weight,
    int readAxis,
    boolean foldsAcross) {}
