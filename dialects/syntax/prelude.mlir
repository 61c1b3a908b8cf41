!A = !graph.var<A>
!B = !graph.var<B>
!As = !graph.adt<@prelude.List, !A>
!Bs = !graph.adt<@prelude.List, !B>
!Pairs = !graph.adt<@prelude.List, tuple<!A, !B>>
!OptionA = !graph.adt<@prelude.Option, !A>
!TreeA = !graph.adt<@prelude.Tree, !A>
!TreeB = !graph.adt<@prelude.Tree, !B>
!ForestA = !graph.adt<@prelude.List, !TreeA>
!ForestB = !graph.adt<@prelude.List, !TreeB>
!int = tensor<i64>

graph.data @prelude.List<A> { Nil(), Cons(!A, !As) }
graph.data @prelude.Option<A> { None(), Some(!A) }
graph.data @prelude.Tree<A> { Rose(!A, !ForestA) }

func.func private @prelude.foldl(%f: (!B, !A) -> !B, %start: !B, %xs: !As) -> !B {
  %result = graph.match %xs : !As -> !B
  case Nil() { graph.yield %start : !B }
  case Cons(%x: !A, %rest: !As) {
    %next = graph.apply %f(%start, %x) : (!B, !A) -> !B
    %last = func.call @prelude.foldl(%f, %next, %rest) : ((!B, !A) -> !B, !B, !As) -> !B
    graph.yield %last : !B
  }
  func.return %result : !B
}

func.func private @prelude.foldr(%f: (!A, !B) -> !B, %start: !B, %xs: !As) -> !B {
  %flipped = graph.lambda (%total: !B, %x: !A) -> !B {
    %next = graph.apply %f(%x, %total) : (!A, !B) -> !B
    graph.yield %next : !B
  }
  %reversed = func.call @prelude.reverse(%xs) : (!As) -> !As
  %result = func.call @prelude.foldl(%flipped, %start, %reversed) : ((!B, !A) -> !B, !B, !As) -> !B
  func.return %result : !B
}

func.func private @prelude.reverse(%xs: !As) -> !As {
  %push = graph.lambda (%rest: !As, %x: !A) -> !As {
    %longer = graph.construct @prelude.List::@Cons(%x, %rest) : (!A, !As) -> !As
    graph.yield %longer : !As
  }
  %nil = graph.construct @prelude.List::@Nil() : () -> !As
  %result = func.call @prelude.foldl(%push, %nil, %xs) : ((!As, !A) -> !As, !As, !As) -> !As
  func.return %result : !As
}

func.func private @prelude.map(%f: (!A) -> !B, %xs: !As) -> !Bs {
  %push = graph.lambda (%rest: !Bs, %x: !A) -> !Bs {
    %y = graph.apply %f(%x) : (!A) -> !B
    %longer = graph.construct @prelude.List::@Cons(%y, %rest) : (!B, !Bs) -> !Bs
    graph.yield %longer : !Bs
  }
  %nil = graph.construct @prelude.List::@Nil() : () -> !Bs
  %reversed = func.call @prelude.foldl(%push, %nil, %xs) : ((!Bs, !A) -> !Bs, !Bs, !As) -> !Bs
  %result = func.call @prelude.reverse(%reversed) : (!Bs) -> !Bs
  func.return %result : !Bs
}

func.func private @prelude.filter(%wanted: (!A) -> tensor<i1>, %xs: !As) -> !As {
  %push = graph.lambda (%x: !A, %rest: !As) -> !As {
    %keep = graph.apply %wanted(%x) : (!A) -> tensor<i1>
    %next = graph.if %keep -> !As {
      %longer = graph.construct @prelude.List::@Cons(%x, %rest) : (!A, !As) -> !As
      graph.yield %longer : !As
    } else {
      graph.yield %rest : !As
    }
    graph.yield %next : !As
  }
  %nil = graph.construct @prelude.List::@Nil() : () -> !As
  %result = func.call @prelude.foldr(%push, %nil, %xs) : ((!A, !As) -> !As, !As, !As) -> !As
  func.return %result : !As
}

func.func private @prelude.concat(%xs: !As, %ys: !As) -> !As {
  %push = graph.lambda (%x: !A, %rest: !As) -> !As {
    %longer = graph.construct @prelude.List::@Cons(%x, %rest) : (!A, !As) -> !As
    graph.yield %longer : !As
  }
  %result = func.call @prelude.foldr(%push, %ys, %xs) : ((!A, !As) -> !As, !As, !As) -> !As
  func.return %result : !As
}

func.func private @prelude.length(%xs: !As) -> !int {
  %zero = graph.constant dense<0> : !int
  %one = graph.constant dense<1> : !int
  %count = graph.lambda (%n: !int, %x: !A) -> !int {
    %next = graph.add %n, %one : (!int, !int) -> !int
    graph.yield %next : !int
  }
  %result = func.call @prelude.foldl(%count, %zero, %xs) : ((!int, !A) -> !int, !int, !As) -> !int
  func.return %result : !int
}

func.func private @prelude.head(%xs: !As) -> !OptionA {
  %result = graph.match %xs : !As -> !OptionA
  case Cons(%x: !A, _) {
    %some = graph.construct @prelude.Option::@Some(%x) : (!A) -> !OptionA
    graph.yield %some : !OptionA
  }
  case Nil() {
    %none = graph.construct @prelude.Option::@None() : () -> !OptionA
    graph.yield %none : !OptionA
  }
  func.return %result : !OptionA
}

func.func private @prelude.zip(%xs: !As, %ys: !Bs) -> !Pairs {
  %both = graph.tuple %xs, %ys : (!As, !Bs) -> tuple<!As, !Bs>
  %result = graph.match %both : tuple<!As, !Bs> -> !Pairs
  case (Cons(%x: !A, %more_xs: !As), Cons(%y: !B, %more_ys: !Bs)) {
    %pair = graph.tuple %x, %y : (!A, !B) -> tuple<!A, !B>
    %rest = func.call @prelude.zip(%more_xs, %more_ys) : (!As, !Bs) -> !Pairs
    %pairs = graph.construct @prelude.List::@Cons(%pair, %rest) : (tuple<!A, !B>, !Pairs) -> !Pairs
    graph.yield %pairs : !Pairs
  }
  case _ {
    %nil = graph.construct @prelude.List::@Nil() : () -> !Pairs
    graph.yield %nil : !Pairs
  }
  func.return %result : !Pairs
}

func.func private @prelude.tree_fold(%f: (!A, !Bs) -> !B, %tree: !TreeA) -> !B {
  %result = graph.match %tree : !TreeA -> !B
  case Rose(%x: !A, %children: !ForestA) {
    %fold = graph.lambda (%child: !TreeA) -> !B {
      %y = func.call @prelude.tree_fold(%f, %child) : ((!A, !Bs) -> !B, !TreeA) -> !B
      graph.yield %y : !B
    }
    %folded = func.call @prelude.map(%fold, %children) : ((!TreeA) -> !B, !ForestA) -> !Bs
    %y = graph.apply %f(%x, %folded) : (!A, !Bs) -> !B
    graph.yield %y : !B
  }
  func.return %result : !B
}

func.func private @prelude.tree_map(%f: (!A) -> !B, %tree: !TreeA) -> !TreeB {
  %grow = graph.lambda (%x: !A, %children: !ForestB) -> !TreeB {
    %y = graph.apply %f(%x) : (!A) -> !B
    %rose = graph.construct @prelude.Tree::@Rose(%y, %children) : (!B, !ForestB) -> !TreeB
    graph.yield %rose : !TreeB
  }
  %result = func.call @prelude.tree_fold(%grow, %tree) : ((!A, !ForestB) -> !TreeB, !TreeA) -> !TreeB
  func.return %result : !TreeB
}
